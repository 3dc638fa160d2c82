"""One line of the report."""

from typing import NamedTuple, Optional


class Figure(NamedTuple):
    name: str
    unit: str = ""
    most: Optional[float] = None  # the target, if there is one
    value: float = 0
    skipped: str = ""  # why there is no value
    least: Optional[float] = None  # in place of `most`
    goal: Optional[float] = None  # beyond the target

    def reaches(self, bound: float) -> bool:
        return self.value <= bound if self.least is None else self.value >= bound

    def describe(self, bound: Optional[float]) -> str:
        side = "at most" if self.least is None else "at least"
        return "" if bound is None else f"{side} {bound:g}{self.unit}"

    def cells(self) -> list[str]:
        target = self.most if self.least is None else self.least
        start = [self.name, self.describe(target), self.describe(self.goal)]
        if self.skipped:
            return [*start, "-", f"skipped: {self.skipped}"]

        verdict = "" if target is None else "met" if self.reaches(target) else "MISSED"
        if self.goal is not None and self.reaches(self.goal):
            verdict = "goal met"
        digits = 2 if self.value < 100 and self.value != int(self.value) else 0
        return [*start, f"{self.value:.{digits}f}{self.unit}", verdict]
