"""Results as Markdown tables. A figure that misses its goal is bold."""

import re

PEER_GOAL, MEMORY_GOAL = 2, 1.15


def _number(value):
    return f"{value:,.0f}" if value >= 10 else f"{value:.1f}" if value >= 2 else f"{value:.2f}"


def _time(seconds):
    if seconds is None:
        return ""
    return f"{_number(seconds)} s" if seconds >= 1 else f"{_number(1000 * seconds)} ms"


def _marked(text, missed):
    return f"**{text}**" if missed else text


def _table(heads, rows):
    lines = [heads, ["---"] * len(heads), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines) if len(lines) > 2 else "Not measured."


def _rows(results):
    for feature, result in results.items():
        for row in result["rows"]:
            if "usual" in row:
                yield [f"`{feature}`: {row['name']}", row["interface"]], row, result


def _growth(row):
    if "larger" not in row:
        return ""
    usual = row["usual"]["seconds"]
    for beside in row["larger"].get("rivals", []):  # the usual size itself, or a yardstick that both sizes ran with
        before = {rival["name"]: rival["seconds"] for rival in row["usual"]["rivals"]}
        usual *= beside["seconds"] / before.get(beside["name"], usual)
    ratio, goal = row["larger"]["seconds"] / usual, row["goal"]
    if goal and goal > 10:  # in proportion to the size, whereas a smaller goal says that the time is flat
        goal *= row["larger"]["times"] / 10
    return _marked(f"{_number(ratio)}×", goal and ratio > goal)


def _memory(row):
    peaks = [peak for size in ("usual", "larger") if (peak := row.get(size, {}).get("megabytes"))]
    grew = row["is_batch"] and len(peaks) == 2 and peaks[1] > MEMORY_GOAL * peaks[0]
    return _marked(" → ".join(f"{peak:,.0f}" for peak in peaks), grew)


def _against_fastest(row, cores):
    ours, rivals = row["usual"]["seconds"], [rival for rival in row["usual"]["rivals"] if rival["seconds"]]
    if peers := [(r["seconds"] / (cores if r["serial"] else 1), r["name"]) for r in rivals if r["kind"] == "peer"]:
        seconds, name = min(peers)
        return [name, _marked(f"{_number(seconds / ours)}× as fast", seconds / ours < PEER_GOAL)]
    floor = next((rival for rival in rivals if rival["kind"] == "floor"), None)
    return [f"Floor: {floor['name']}", _ratio(floor, ours)] if floor else ["", ""]


def _ratio(rival, ours):
    if rival["kind"] == "floor":
        ratio = ours / rival["seconds"]
        return _marked(f"{_number(ratio)}× as long", rival["goal"] and ratio > rival["goal"])
    ratio = rival["seconds"] / ours
    return _marked(f"{_number(ratio)}× as fast", rival["goal"] and ratio < rival["goal"])


def ratios(results):
    heads = ["Case", "Through", "Fastest peer", "Cutis is", "Time at 10×", "Peak MB, 1× → 10×"]
    rows = [
        [*title, *_against_fastest(row, of["cores"]), _growth(row), _memory(row)] for title, row, of in _rows(results)
    ]
    return _table(heads, rows)


def _notes(row):
    return " → ".join(dict.fromkeys(note for size in ("usual", "larger") if (note := row.get(size, {}).get("note"))))


def times(results):
    rows = []
    for title, row, _ in _rows(results):
        usual, larger = row["usual"], row.get("larger", {})
        cells = [usual["size"], *(_time(usual.get(key)) for key in ("cold", "fresh", "seconds"))]
        rows.append([*title, *cells, larger.get("size", ""), _time(larger.get("seconds")), _notes(row)])
    return _table(["Case", "Through", "Usual size", "Cold", "Fresh", "Warm", "Larger size", "Warm", "Also"], rows)


def rivals(results):
    rows = []
    for title, row, _ in _rows(results):
        for rival in row["usual"]["rivals"]:
            kind = [rival["kind"], *["one core"] * rival["serial"]]
            kind += [f"scaled up from 1/{_number(1 / rival['share'])}"] * (rival["share"] != 1)
            goal = f"{'at most' if rival['kind'] == 'floor' else 'at least'} {rival['goal']:,}" if rival["goal"] else ""
            found = [f"needs {rival['absent']}", ""]
            if not rival["absent"]:
                found = [_time(rival["seconds"]), _ratio(rival, row["usual"]["seconds"])]
            name = "; ".join(filter(None, [rival["name"], rival.get("note")]))
            rows.append([*title, name, ", ".join(kind), *found, goal])
    return _table(["Case", "Through", "Against", "Kind", "Its time", "Cutis is", "Goal"], rows)


def far(results):
    rows = [
        [title[0], *(row[size]["size"] for size in ("usual", "larger")), _growth(row), _memory(row), _notes(row)]
        for title, row, _ in _rows(results)
        if "larger" in row
    ]
    return _table(["Case", "Usual size", "Far size", "Time", "Peak MB", "Also"], rows)


def conditions(results):
    runs = {}
    for feature, result in results.items():
        runs.setdefault(f"Seed {result['seed']}, on {result['machine']}.", []).append(feature)
    lines = [text + f" Features: {', '.join(names)}." * (len(runs) > 1) for text, names in runs.items()]
    minutes = sum(result["spent"] for result in results.values()) / 60
    load = max((result["load"] for result in results.values()), default=0)
    return "\n\n".join([*lines, f"The run took {minutes:.1f} minutes, at a load average of up to {load:.1f}."])


_TABLES = (conditions, ratios, times, rivals)


def as_text(results):
    return "\n\n".join(table(results) for table in _TABLES)


def rewritten(page, results, far_results):
    for name, text in ({table.__name__: table(results) for table in _TABLES} | {"far": far(far_results)}).items():
        before, _, after = re.split(f"<!-- /?{name} -->", page)
        page = f"{before}<!-- {name} -->\n{text}\n<!-- /{name} -->{after}"
    return page
