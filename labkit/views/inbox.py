"""An account's emails, texts and pushes, as a table."""

from html import escape

from labengine.timeline import clock_time
from labkit.cafe.inbox import Notice, notices
from labkit.lab import Account

MOST_SHOWN = 20
CELL = "text-align: left; vertical-align: top"
BODY = "white-space: pre-wrap; overflow-wrap: anywhere; max-width: 520px"


class Inbox(list[Notice]):
    """A list of notices that shows its newest ones."""

    def __repr__(self) -> str:
        lines = [f"{clock_time(n.time)} {n.channel} to {n.to}: {words(n)}" for n in self._shown()]
        return "\n".join([*self._remark(), *lines])

    def _repr_html_(self) -> str:
        remark = "".join(f"<p>{line}</p>" for line in self._remark())
        head = "".join(f'<th style="{CELL}">{name}</th>' for name in ("At", "By", "To", "Message"))
        rows = "".join(map(row, self._shown()))
        table = (
            f"<table><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>" if self else ""
        )
        return f'<div class="tex2jax_ignore mathjax_ignore">{remark}{table}</div>'

    def _shown(self) -> list[Notice]:
        return self[-MOST_SHOWN:]

    def _remark(self) -> list[str]:
        if len(self) > MOST_SHOWN:
            return [f"The newest {MOST_SHOWN} of {len(self):,}."]
        return [] if self else ["Nothing has arrived."]


def inbox(lab: Account, to: str | None = None, since: float = 0) -> Inbox:
    """What has reached everyone, or one recipient, from `since` seconds on the account's clock."""
    return Inbox(notice for notice in notices(lab, to) if notice.time >= since)


def words(notice: Notice) -> str:
    return " | ".join(filter(None, [notice.subject, notice.body, notice.link]))


def row(notice: Notice) -> str:
    subject = f"<strong>{escape(notice.subject)}</strong>" if notice.subject else ""
    body = escape(f"{notice.body}\nConfirm: {notice.link}" if notice.link else notice.body)
    cells = [clock_time(notice.time), notice.channel, escape(notice.to)]
    cells.append(f'{subject}<div style="{BODY}">{body}</div>')
    return "<tr>" + "".join(f'<td style="{CELL}">{cell}</td>' for cell in cells) + "</tr>"
