"""The files that docs/code.md calls the core work with no others, and are as short as it says."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from numpy.testing import assert_allclose
from small_models import OBS, PI, A, B

from hmmref import textbook

ROOT = Path(__file__).parent.parent
SECTION = (ROOT / "docs/code.md").read_text("utf-8").split("\n## ")[1]
TABLES = re.findall(r"(?:^\|.*\n)+", SECTION, re.MULTILINE)
STORY, REST = (re.findall(r"`(\S+\.py)`", table) for table in TABLES)

PROGRAM = f"""
import json, sys
sys.modules["numba"] = None
from hmmref.emissions.categorical import Categorical
from hmmref.learning.iteration import baum_welch
from hmmref.model import HMM

model, obs = HMM({PI}, {A}, Categorical({B})), {OBS}
model.filter(obs), model.posterior_decode(obs), model.n_best(obs, 3), model.forecast(obs, 2)
model.sample(4, rng=0), model.sample_paths(obs, 2, rng=0), model.stream().update(0)
learned = baum_welch(model, obs, max_iter=1).model
tables = model.smooth(obs), model.viterbi(obs).path, learned.transition
print(json.dumps([sys.modules["hmmref"].__path__[0], *(table.tolist() for table in tables)]))
"""


def test_the_core_runs_alone(tmp_path):
    package = tmp_path / "hmmref"
    for name in STORY + REST:
        (package / name).parent.mkdir(parents=True, exist_ok=True)
        (package / name).with_name("__init__.py").touch()
        shutil.copy(ROOT / "hmmref" / name, package / name)
    output = subprocess.check_output([sys.executable, "-c", PROGRAM], cwd=tmp_path)
    place, gamma, path, transition = json.loads(output)
    assert Path(place).samefile(package)
    assert_allclose(gamma, textbook.posteriors(PI, A, B, OBS).gamma, 1e-12)
    assert path == textbook.viterbi(PI, A, B, OBS).path.tolist()
    assert_allclose(transition, textbook.reestimate(PI, A, B, OBS).A, 1e-12)


def test_the_core_is_as_short_as_the_page_says():
    stated = [int(n.replace(",", "")) for n in re.findall(r"about ([\d,]+) lines", SECTION)]
    lines = [
        sum((ROOT / "hmmref" / name).read_bytes().count(b"\n") for name in names)
        for names in (STORY + REST, STORY)
    ]
    assert lines == pytest.approx(stated, abs=100)
