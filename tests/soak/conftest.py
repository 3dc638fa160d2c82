import pathlib
import sys

import pytest

HERE = pathlib.Path(__file__).resolve().parent
sys.path += [str(HERE), *(str(HERE.parent / name) for name in ("server", "daemon", "fake-device"))]
pytest.register_assert_rewrite("soak_clip", "soak_run", "soak_camera", "soak_viewers")
