import os
from pathlib import Path

import pytest

from tests.harness import OPENKBD


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("re", "rebuild recover remove restore resume retry"), ("add --order q", "quality")],
)
def test_bash_completes_commands_and_choices(processes, typed, offered):
    script = f"""
        eval "$(openkbd completion bash)"
        COMP_WORDS=(openkbd {typed}) COMP_CWORD={len(typed.split())}
        _openkbd_completion openkbd
        echo "${{COMPREPLY[@]}}"
    """
    env = {"PATH": f"{Path(OPENKBD).parent}{os.pathsep}{os.environ['PATH']}"}

    assert processes.start("bash", "-c", script, env=env).wait().stdout.strip() == offered
