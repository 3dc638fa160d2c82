import pathlib
import sys

HERE = pathlib.Path(__file__).resolve().parent
sys.path += [str(HERE.parent / "daemon"), str(HERE.parent / "fake-device")]
