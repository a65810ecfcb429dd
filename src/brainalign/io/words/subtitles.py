"""Words from SRT and WebVTT subtitles, and the tiers of an ELAN file."""

import html
import re
from pathlib import Path
from xml.etree import ElementTree

from brainalign.core.errors import InputError
from brainalign.io.words.entries import Entries, Entry
from brainalign.io.words.tiers import Interval, Tier

_TIMING = re.compile(r"\s*(?:(\d+):)?(\d\d?):(\d\d?)[.,](\d+)\s*-->.*")
_MARKUP = re.compile(r"</?(?:[biuc]|v|font|lang)\b[^>]*>|<[\d:.]+>|\{\\[^}]*\}")


def read_subtitles(path: Path, text: str) -> Entries:
    entries: list[Entry] = []
    for block in re.split(r"\n\s*\n", text.strip()):
        lines, where = block.split("\n"), f"{path}, entry {len(entries) + 1}"
        if re.match(r"(WEBVTT|NOTE|STYLE|REGION)\b", block) and "-->" not in block:
            continue
        timed = [(at, match) for at, line in enumerate(lines) if (match := _TIMING.fullmatch(line))]
        if len(timed) != 1:
            raise InputError(
                f"{where} does not have one line such as 00:00:01,000 --> 00:00:01,400. Correct "
                "it, and part the entries by empty lines."
            )
        at, (hours, minutes, seconds, fraction) = timed[0][0], timed[0][1].groups("0")
        onset = 3600 * int(hours) + 60 * int(minutes) + float(f"{seconds}.{fraction}")
        words = html.unescape(_MARKUP.sub("", " ".join(lines[at + 1 :]))).split()
        entries.append(Entry(" ".join(words), onset, where))
    if 2 * sum(" " in entry.word for entry in entries) > len(entries):
        raise InputError(
            f"{path} times whole phrases, not words. Align its text to the sound, or run Whisper "
            "with --word_timestamps True."
        )
    return Entries(entries)


def parse_elan(path: Path) -> list[Tier]:
    """The tiers with times of their own, and those that have one label for each of another's."""
    try:
        root = ElementTree.parse(path).getroot()
        slots = {
            slot.get("TIME_SLOT_ID"): slot.get("TIME_VALUE") for slot in root.iter("TIME_SLOT")
        }
        spans = {
            annotation.get("ANNOTATION_ID"): [
                slots[annotation.get(f"TIME_SLOT_REF{n}")] for n in (1, 2)
            ]
            for annotation in root.iter("ALIGNABLE_ANNOTATION")
        }
        tiers = []
        for tier in root.iter("TIER"):
            notes = tier.findall("ANNOTATION/*")
            timed = [note.get("ANNOTATION_REF", note.get("ANNOTATION_ID")) for note in notes]
            times = [time for identifier in timed for time in spans.get(identifier, [None, None])]
            if notes and len(set(timed)) == len(timed) and None not in times:
                seconds = [float(time or 0) / 1000 for time in times]
                labels = (note.findtext("ANNOTATION_VALUE", "") for note in notes)
                intervals = map(Interval, seconds[::2], seconds[1::2], labels)
                tiers.append(Tier(tier.attrib["TIER_ID"], sorted(intervals)))
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{path} cannot be read ({error}). Save it again from ELAN.") from error
    if not tiers:
        raise InputError(f"{path} has no tier with a time for each entry. Align the words in ELAN.")
    return tiers
