import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.rocke(needs=["source"])
def test_the_op_reference_is_current():
    script = "from docs.write_ops import PAGE, page; print(PAGE.read_text('utf-8') == page())"
    answer = subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parents[2], text=True)
    assert answer == "True\n", "run: python -m docs.write_ops"
