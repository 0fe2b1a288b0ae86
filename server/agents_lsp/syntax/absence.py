"""Whether the words around a name show that the author does not take it to exist."""

import re
from itertools import takewhile

from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.patterns import regex

_REACH = 300
_BLOCK_REACH = 8000
_CODE = regex(r"`[^`\n]*`")
_SENTENCE_END = regex(r"[.!?;]\s|[。；]|\n\s*(?:\n|[-*+|#]\s|\d+\.\s|```|#+\s)")
# `§` stands for any other code span, so that a word covers each name in a list.
_FILLER = (
    r"(?:[\s*_,:(/§]|\b(?:the|an?|any|our|its|this|that|and|or|old|new|former|legacy|top-level|root|separate"
    r"|own|both|called|named|files?|folders?|director(?:y|ies)|scripts?|targets?|commands?|modules?)\b)*"
)
_GONE = r"(?:removed|deleted|dropped|retired|gone|renamed|replaced|superseded|moved|merged|split|obsolete)"
_BEFORE = regex(
    rf"\b(?:{_GONE}(?: from)?|remove|delete|replaces|replacing|supersedes|former(?:ly)?|previously|originally"
    r"|the old|the legacy|was|were|no|not|instead of|rather than|(?:removal|deletion) of|got rid of"
    r"|(?:no longer|used to|previously|formerly|originally|once)(?: \w+){1,3}"
    r"|(?:we|i)(?:'ve| have)?(?: \w+)? (?:removed|deleted|dropped|retired)"
    r"(?: (?!(?:and|so|but|see|use|now|for good|favou?r|because)\b)[\w'-]+){1,6}"
    r"|(?:migrated|ported|extracted|split|moved|renamed)(?: \S+){0,3} (?:from|out of)"
    r"|(?:not|n't|never) (?:use|run|call|look for|restore|bring back|(?:re-?)?add)"
    r"|(?:re-?)?(?:creat(?:e|es|ing)|generat(?:e|es|ing)|introduce)|produces?|writes?|outputs?"
    r"|(?:writes?|written|saves?|saved|outputs?|generated)(?: \S+){0,4} (?:to|as|in|into|at)"
    rf"){_FILLER}\Z",
)
_LEADING_FILLER = regex(_FILLER)
_DIRECTLY_AFTER = regex(
    rf"(?:[—–|-]+[\s*_]*)?(?:now )?{_GONE}\b(?!\s+(?!in|on|to|by|as|with|since|from)[a-z])|(?:→|->|=>)\s*§"
    r"|(?:which )?(?:used to|is now §|became|will be (?:created|generated)"
    r"|(?:is|are) no (?:more\W*\Z|longer (?:in|here|part|around|needed)\b)"
    rf"|(?:is|are|has|have)(?: now| long)? (?:{_GONE}|generated|created))"
)
_AFTER = regex(
    rf"\A[^,]{{0,60}}\b(?:was|were|been|got)(?: \w+)? {_GONE}"
    r"|\bno longer (?:exists?|there|present|available|works?|used)|(?:\bnot|n't) exist"
    r"|\b(?:if|when|where)(?: (?:it|they|one|that|this|the file))?(?: is| are|'s)? "
    r"(?:exists?|present|missing|absent)"
)
_PAST = regex(r"\W*(?:history\W*:|historically|previously|formerly|originally|in the past)")
_CONDITION = regex(r"\b(?:if|whether|unless)\b[^,]*\Z")
_OTHER_LANGUAGES = regex(
    r"削除済|削除され|削除し[たま]|廃止|已删除|已移除|已废弃|已刪除|不再|삭제[됨되했]|제거[됨되했]|удал[её]н"
    r"|\b(?:entfernt|gelöscht|supprimée?s?|eliminad[oa]s?|eliminó|removid[oa]s?|rimoss[oa])\b",
)
_HEADING = regex(
    r"#+\W*(?:recently |what was )?(?:removed|deleted|retired|obsolete|history|change ?log|recent changes)"
    r"(?: (?:files|paths|scripts|commands|code|modules|features))?\s*(?:\Z|[(:—–-]|in |and )",
)
_LEAD_IN = regex(
    r"\b(?:was|were|been|are|is|we|have)(?: now| all)? (?:removed|deleted|dropped|retired|gone|obsolete)\b"
    r"(?! by| when| if)[^.]*:|\bno longer exists?\b[^.]*:"
)
_LIST_ITEM = regex(r"(\s*)(?:[-*+]|\d+[.)])\s")
_OLD_COLUMN = regex(r"\W*(?:old|before|was|former|previous|legacy|removed|deleted)(?:ly)?\b")
_DATED = regex(r"\W{0,12}20\d\d-\d\d-\d\d\b")


def is_said_to_be_absent(text: str, name: Span) -> bool:
    """As in "we removed `x`", "`x`, if it exists" and "create `x`". `name` includes its backticks."""
    before = _CODE.sub("§", text[_line_start(text, name.start) : name.start])
    after = _CODE.sub("§", text[name.end : name.end + _REACH])
    before, after = (
        " ".join(each.lower().split())
        for each in (_SENTENCE_END.split(before)[-1], _SENTENCE_END.split(after)[0])
    )
    rest = _LEADING_FILLER.sub("", after, count=1)
    return bool(
        _BEFORE.search(before)
        or _PAST.match(before)
        or _DIRECTLY_AFTER.match(rest)
        or _AFTER.search(rest)
        or (_CONDITION.search(before) and rest.startswith(("exist", "is present", "is missing")))
        or _OTHER_LANGUAGES.search(f"{before} {after}")
    )


def is_shown_as_absent(text: str, at: int) -> bool:
    """By its place: struck through, in a table's column "Old", or in a list after "These were removed:"."""
    *above, line = text[max(0, at - _BLOCK_REACH) : at].lower().split("\n")
    if line.count("~~") % 2:
        return True
    if line.lstrip().startswith("|"):
        rows = [*takewhile(lambda row: row.lstrip().startswith("|"), reversed(above))]
        cells, column = rows[-1].split("|") if rows else [], line.count("|")
        return column < len(cells) and bool(_OLD_COLUMN.match(cells[column]))
    # Later in an item, a name may as well be what took the place of the old one.
    if not (item := _LIST_ITEM.match(line)) or re.search(r"\w|[→>]", _CODE.sub("", line[item.end() :])):
        return False
    for each in filter(str.strip, reversed(above)):
        depth = len(each) - len(each.lstrip())
        if depth < len(item[1]) or (depth == len(item[1]) and not _LIST_ITEM.match(each)):
            return bool(
                _LEAD_IN.search(each) or (":" in each and _HEADING.match(f"#{each.replace('*', '')}"))
            )
    return False


def is_about_the_past(line: str) -> bool:
    """For a heading such as "Removed", and for an entry in a log, which starts with its date."""
    return bool(_HEADING.match(line.strip().lower()) or _DATED.match(line))


def _line_start(text: str, at: int) -> int:
    """Starting in the middle of a line could pair the wrong backticks."""
    earliest = max(0, at - _REACH)
    return max(text.rfind("\n", max(0, earliest - _REACH), earliest) + 1, earliest - _REACH)
