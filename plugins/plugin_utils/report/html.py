"""`report.html`: one file with no script and no request, drawn from the report's plain data."""

from collections import Counter
from collections.abc import Iterable, Iterator
from html import escape

from ..model.objects import Obj
from ..model.pods import total
from ..model.steps import Effect
from ..model.text import counted, some
from .effects import described, headline, totals

_ROOMY = 12  # nodes in a pool, up to which slices are drawn large enough for their names
_OPEN = 120  # nodes in a pool, beyond which those that are well are folded away
_STYLE = """
:root{color-scheme:light dark;--bg:#f5f6f8;--card:#fff;--ink:#1b2230;--dim:#596273;--line:#d8dce3;
--free:#cdeedb;--used:#2f62c8;--error:#b9261c;--warning:#935c00;--info:#596273;--good:#14753f}
@media(prefers-color-scheme:dark){:root{--bg:#14171d;--card:#1e232c;--ink:#e7eaf0;--dim:#a2abbb;--line:#39414f;
--free:#24553a;--used:#3f74dc;--error:#ff8b80;--warning:#efb24f;--info:#a2abbb;--good:#5fd08f}}
*{box-sizing:border-box}
body{margin:0 auto;padding:20px;max-width:1120px;background:var(--bg);color:var(--ink);
font:14px/1.45 system-ui,sans-serif;overflow-wrap:anywhere}
h1{font-size:22px;margin:0}h2{font-size:16px;margin:22px 0 8px}h3{font-size:15px;margin:0 0 4px}p{margin:4px 0}
small,.dim{color:var(--dim);font-weight:400}small{font-size:13px}summary{cursor:pointer;color:var(--dim);margin:4px 0}
.verdict{border:2px solid;border-radius:14px;padding:1px 12px;margin-left:8px;font-size:16px;white-space:nowrap}
.verified,.proven,.ready{color:var(--good)}.failed,.error>b,.down span{color:var(--error)}
.unverified,.warning>b{color:var(--warning)}
section,article{background:var(--card);border:1px solid var(--line);border-radius:8px;padding:10px 14px;margin:8px 0}
article{border-left:4px solid var(--info)}article.error{border-left-color:var(--error)}
article.warning{border-left-color:var(--warning)}
pre{white-space:pre-wrap;background:var(--bg);padding:6px 8px;border-radius:4px;margin:6px 0;font-size:12px}
table{border-collapse:collapse;width:100%;margin:4px 0 8px}th{color:var(--dim);font-weight:400}
th,td{text-align:left;padding:2px 14px 2px 0}.n{text-align:right;width:1%;white-space:nowrap}
.bar{width:30%}.bar div{height:9px;border-radius:5px;min-width:40px}
.nodes{display:grid;gap:8px;grid-template-columns:repeat(auto-fit,minmax(min(100%,480px),1fr))}
.node{border:1px solid var(--line);border-radius:6px;padding:6px 8px}.node.down{border-color:var(--error)}
.node p{margin:0 0 4px}.gpus{display:grid;gap:4px;grid-template-columns:1fr 1fr}
.gpu{display:flex;gap:2px;height:26px;padding:2px;border:1px solid var(--dim);border-radius:4px}
i{flex:1 1 0;min-width:0;background:var(--free);border-radius:2px;font:normal 10px/20px system-ui,sans-serif;
text-align:center;overflow:hidden;white-space:nowrap}
.nodes:not(.many) i.f{background-size:100% 4px!important;background-position:bottom!important;
background-repeat:no-repeat!important;background-color:var(--free)!important}
i.u{background:var(--used);color:#fff}i.e{background:none}i.q{background:var(--line)}
i.m{background:repeating-linear-gradient(45deg,transparent 0 3px,#e0483c66 3px 5px)}
.many{grid-template-columns:repeat(auto-fill,minmax(200px,1fr));gap:4px;font-size:11px}
.many .node{padding:3px 5px}.many .gpus{grid-template-columns:repeat(4,1fr);gap:2px}
.many .gpu{height:12px;padding:1px;gap:1px;border-radius:2px}.many i{font-size:0}
.key i{display:inline-block;width:14px;height:11px;margin:0 4px 0 12px}
"""
_VERDICTS = {
    "verified": "A GPU workload has passed on every node.",
    "unverified": "Nothing failed, but not every GPU has been proven by a workload.",
    "failed": "Start with the first finding.",
}


def _text(value: object) -> str:
    return escape(str(value))


def _filled(share: float) -> str:
    return f"background:linear-gradient(90deg,var(--used) {share:.0%},var(--free) 0)"


def _finding(finding: Obj) -> str:
    nodes = finding["nodes"]
    parts = [
        f'<article class="{_text(finding["severity"])}"><b>{_text(finding["severity"])}</b> ',
        f"<strong>{_text(finding['object'])}</strong> <small>{_text(finding['id'])}</small>",
        f"<p>{_text(finding['message'])}</p>",
        f"<pre>{_text(finding['evidence'])}</pre>" if finding["evidence"] else "",
        f"<p><strong>Next:</strong> {_text(finding['next_step'])}</p>" if finding["next_step"] else "",
    ]
    if len(nodes) > 4:
        parts.append(f"<details><summary>{len(nodes)} nodes</summary>{_text(', '.join(nodes))}</details>")
    elif nodes:
        parts.append(f'<p class="dim">On {_text(some(nodes))}</p>')
    return "".join([*parts, "</article>"])


def _gpus(node: Obj) -> Iterator[str]:
    """Yield a picture of each GPU. Kubernetes does not say which is in use, so usage is drawn from the first on."""
    groups, used = node.get("gpus") or (), node.get("used")
    devices = total({d["resource"]: d["count"] * group["count"]} for group in groups for d in group["devices"])
    drawn: Counter[str] = Counter()
    for layout in (group["devices"] for group in groups for _ in range(group["count"])):
        cells, width = [], 0
        for device in (each for each in layout for _ in range(each["count"])):
            resource, profile = device["resource"], device["profile"]
            shares = max(1, node["expected"].get(resource, 0) // devices[resource])
            before = drawn[resource] * shares
            drawn[resource] += 1
            taken = min(shares, max(0, (used or {}).get(resource, 0) - before))
            missing = before >= node["allocatable"].get(resource, 0)
            look = "m" if missing else "q" if used is None else "u" if taken == shares else "f"
            compute = int(profile.partition("g")[0] or 1)
            width += compute
            style = f"flex:{compute}" if compute > 1 else ""
            if look == "f" and taken > 0:
                style += f";{_filled(taken / shares)}"
            label = _text(profile or "GPU") + (f" {taken}/{shares}" if shares > 1 else "")
            cells.append(f'<i class="{look}"' + (f' style="{style}"' if style else "") + f">{label}</i>")
        if (spare := node["slices"] - width) > 0 and layout[0]["profile"]:
            cells.append(f'<i class="e" style="flex:{spare}"></i>')
        yield f'<div class="gpu">{"".join(cells)}</div>'


def _node(node: Obj, slices: int, pictures: dict[str, str]) -> str:
    alike = repr([node.get(key) for key in ("gpus", "used", "expected", "allocatable")])
    if alike not in pictures:
        pictures[alike] = "".join(_gpus({**node, "slices": slices}))
    classes = "node down" if node["status"] == "not ready" else "node"
    status = _text(f"{node['status']}: {node['detail']}" if node["detail"] else node["status"])
    look = "ready" if node["status"] in ("proven", "ready") else "dim"
    return (
        f'<div class="{classes}"><p>{_text(node["name"])} <span class="{look}">{status}</span></p>'
        f'<div class="gpus">{pictures[alike]}</div></div>'
    )


def _row(first: Iterable[str], numbers: Iterable[int | None], used: int | None, of: int) -> str:
    cells = "".join(f"<td>{_text(cell)}</td>" for cell in first)
    cells += "".join(f'<td class="n">{"?" if number is None else _text(number)}</td>' for number in numbers)
    bar = f'<div style="{_filled(min(1, used / of))}"></div>' if of and used is not None else ""
    return f'<tr>{cells}<td class="bar">{bar}</td></tr>'


def _table(first: Iterable[str], numbers: Iterable[str], rows: Iterable[str]) -> str:
    head = "".join(f"<th>{name}</th>" for name in first) + "".join(f'<th class="n">{name}</th>' for name in numbers)
    return f"<table><tr>{head}<th></th></tr>{body}</table>" if (body := "".join(rows)) else ""


def _capacity(pool: Obj) -> Iterator[str]:
    for resource in {**pool["expected"], **pool["allocatable"]}:
        offered = pool["allocatable"].get(resource, 0)
        used, free = (None if pool.get(key) is None else pool[key].get(resource, 0) for key in ("used", "free"))
        yield _row([resource], [pool["expected"].get(resource, 0), offered, used, free], used, offered)


def _pool(pool: Obj) -> str:
    nodes = sorted(pool.get("node_states", ()), key=lambda node: node["status"] != "not ready")
    size = counted(pool["nodes"], "node")
    if pool["nodes"] != pool.get("expected_nodes", pool["nodes"]):
        size = f"{pool['nodes']} of {counted(pool['expected_nodes'], 'node')}"
    facts = " · ".join(filter(None, (size, pool.get("instance_type"), pool.get("gpu"), pool.get("note"))))
    pictures: dict[str, str] = {}
    cards = [_node(node, pool.get("compute_slices", 0), pictures) for node in nodes]
    shown = len(nodes) if len(nodes) <= _OPEN else max(20, sum(node["status"] == "not ready" for node in nodes))
    shown = min(_OPEN, shown)
    grid = '<div class="nodes many">' if len(nodes) > _ROOMY else '<div class="nodes">'
    rest = f"<details><summary>{len(nodes) - shown} more nodes</summary>{grid}{''.join(cards[shown:])}</div></details>"
    return (
        f"<section><h3>{_text(pool['name'])} <small>{_text(facts)}</small></h3>"
        f"{_table(['Resource'], ['Expected', 'Offered', 'Used', 'Free'], _capacity(pool))}"
        f"{grid}{''.join(cards[:shown])}</div>{rest if len(nodes) > shown else ''}</section>"
    )


def _quotas(teams: Iterable[Obj]) -> Iterator[str]:
    for team in teams:
        granted = {resource: most for resource, most in team["hard"].items() if most or team["used"].get(resource)}
        for index, (resource, most) in enumerate((granted or {"no GPUs": 0}).items()):
            used = team["used"].get(resource, 0)
            first = [team["name"], team["queue"] or "-"] if index == 0 else ["", ""]
            yield _row([*first, resource], [most, used, max(0, most - used)], used, most)


def _folded(title: str, body: str) -> str:
    return f"<details><summary>{title}</summary>{body}</details>" if body else ""


def _effects(report: Obj) -> str:
    """Return the section that lists what the plan does to machines, nodes and pods."""
    effects = report.get("effects", ())
    if not effects:
        return ""
    lines = "\n".join(described(Effect(**effect)) for effect in effects)
    listed = f"<pre>{_text(lines)}</pre>"
    if len(effects) > _OPEN:
        listed = _folded("Each of them", listed)
    title = f"<h2>Plan <small>{_text(report.get('plan', ''))}</small></h2>"
    return f"{title}<section><p>{_text(headline(totals(effects)))}</p>{listed}</section>"


def page(report: Obj) -> str:
    verdict, findings = report["verdict"], report["findings"]
    name = _text(report.get("host") or "cluster")
    facts = [report.get(key) for key in ("platform", "cluster", "api")]
    if report.get("check_mode"):
        facts.append("check mode")
    meaning = _VERDICTS[verdict]
    if report.get("operation") == "diagnose" and verdict != "failed":
        meaning = "No broken link was found. Diagnosis runs no workload, so it proves nothing."
    notes = [each for each in findings if each["severity"] == "info"]
    faults = "".join(_finding(each) for each in findings if each["severity"] != "info")
    key = '<small class="key"><i></i>free<i class="u"></i>used<i class="m"></i>not offered</small>'
    quotas = _table(["Team", "Queue", "Resource"], ["Quota", "Used", "Left"], _quotas(report.get("teams", ())))
    changes = report.get("changes", ())
    listed = "\n".join(f"{change['action']} {change['object']}" for change in changes)
    parts = [
        '<!doctype html><html lang="en"><head><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width,initial-scale=1">',
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">",
        f"<title>{name}: {verdict}</title><style>{_STYLE}</style></head><body>",
        f'<h1>{name} <span class="verdict {verdict}">{verdict}</span></h1>',
        f'<p>{meaning} <span class="dim">{_text(" · ".join(filter(None, facts)))}</span></p>',
        f"<h2>Findings</h2>{faults}" if faults else "",
        _effects(report),
        f"<h2>Pools {key}</h2>" if report["pools"] else "",
        *map(_pool, report["pools"]),
        f"<h2>Team quotas</h2><section>{quotas}</section>" if quotas else "",
        _folded(counted(len(notes), "note"), "".join(map(_finding, notes))),
        _folded(counted(len(changes), "change"), f"<pre>{_text(listed)}</pre>" if changes else ""),
        "</body></html>",
    ]
    return "\n".join(filter(None, parts)) + "\n"
