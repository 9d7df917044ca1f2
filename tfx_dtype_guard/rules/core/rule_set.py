"""A fixed set of rules."""

from collections.abc import Iterable, Iterator, Mapping
from types import ModuleType

from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.rules.core.rule import Rule
from tfx_dtype_guard.words import nearest


class RuleSet(Mapping[str, Rule]):
    """Rules by code, in the order in which they run. It can't be changed, and no two have one code."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._by_code: dict[str, Rule] = {}
        for rule in rules:
            if rule.code in self._by_code:
                raise ValueError(f"two rules have the code `{rule.code}`")
            self._by_code[rule.code] = rule

    @classmethod
    def of_modules(cls, modules: Iterable[ModuleType]) -> "RuleSet":
        return cls(rule for module in modules for rule in vars(module).values() if isinstance(rule, Rule))

    def __getitem__(self, code: str) -> Rule:
        return self._by_code[code]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_code)

    def __len__(self) -> int:
        return len(self._by_code)

    def named(self, code: str) -> Rule:
        """The rule whose code a user gave."""
        if code not in self:
            raise UsageError(f"there is no rule `{code}`; the nearest is `{nearest(str(code), self, 0)[0]}`")
        return self[code]
