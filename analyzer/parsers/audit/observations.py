"""What `analyze` keeps of the audit log: writes and possible lock traffic, as narrow rows of observations."""

import polars as pl

from analyzer.model.observation import Kind
from analyzer.parsers.audit.decode import LINE, Interest

WRITE_VERBS = ("create", "update", "patch", "delete")
LOCK_RESOURCES = ("leases", "configmaps", "endpoints")
SEPARATOR = "\x1f"
KIND = pl.Enum([kind.value for kind in Kind])
VERB = pl.Enum(["get", *WRITE_VERBS])
SCHEMA = pl.Schema(
    {
        "time": pl.Float64(),  # when the response was complete
        "took": pl.Float32(),
        "kind": KIND,
        "actor": pl.Categorical(),  # user, pod and address
        "subject": pl.Categorical(),  # ObjectRef.key
        "part": pl.Categorical(),  # the subresource
        "verb": VERB,
        "code": pl.Int16(),
        "version": pl.Int64(),
        "error": pl.Categorical(),
        "holder": pl.Categorical(),  # null without a body
        "lease_duration": pl.UInt16(),
        "electing": pl.Boolean(),  # the user agent says leader-election
        "uuid": pl.UInt128(),  # the audit ID, at a third of the size of its text
        "text": pl.Categorical(),  # an audit ID that is no UUID
        "line": pl.UInt32(),
        "source": pl.Categorical(),
    }
)

_UNSTORED = (
    r"(?:events|(?:self|local)?(?:subject|resource)(?:access|rules)?reviews|tokenreviews|podsecuritypolicy\w*reviews)"
)
_UNSTORED_PARTS = ["token", "exec", "attach", "portforward", "proxy", "log"]
_SECRET_BODIES = r"secret|token|credential"
_BODY_BYTES = 1 << 17


def _reduce(events: pl.DataFrame) -> pl.DataFrame:
    verb, code, resource, body = pl.col("verb"), pl.col("code"), pl.col("resource"), pl.col("body")
    message, reason = pl.col("message").fill_null(""), pl.col("reason").fill_null("")
    on_lock = resource.is_in(LOCK_RESOURCES)
    wanted = (
        (verb.is_in(WRITE_VERBS) | ((verb == "get") & on_lock))
        & (~pl.col("stage").is_in(["RequestReceived", "ResponseStarted"]) | (code == 401)).fill_null(True)
        & code.is_not_null()
        & ~resource.str.contains(f"^{_UNSTORED}$")
        & ~pl.col("subresource").fill_null("").is_in(_UNSTORED_PARTS)
        & ~pl.col("uri").fill_null("").str.contains("dryRun=All", literal=True)
    )
    exists = (reason == "AlreadyExists") | ((reason == "") & (verb == "create") & pl.col("subresource").is_null())
    unauthorized = (reason == "Forbidden") & (message == "") | message.str.contains('" cannot ') | (reason == "")
    forbidden = (pl.col("decision") == "forbid").fill_null(unauthorized & ~message.str.contains("admission|terminat"))
    kind = (
        pl.when(verb == "get", (code < 300) | (code == 404)).then(_kind(Kind.READ))
        .when(code < 300).then(_kind(Kind.WROTE))
        .when(code == 409, exists).then(_kind(Kind.FOUND_EXISTING))
        .when(code == 409).then(_kind(Kind.CONFLICTED))
        .when(code == 403, forbidden, pl.col("user") != "system:anonymous").then(_kind(Kind.DENIED))
        .otherwise(_kind(Kind.FAILED))
    )  # fmt: skip
    is_uuid = pl.col("id").str.contains("^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$")
    record = pl.when(on_lock).then(body)
    holder = record.str.extract(r'[{,]\\?"holderIdentity\\?": ?\\?"([^"\\]*)')
    telling = holder.is_null() & (resource != "leases") & ~resource.str.contains(_SECRET_BODIES) & (code < 300)
    return (
        events.filter(wanted)
        .select(
            "time",
            "code",
            "line",
            took=pl.col("time") - pl.col("sent"),
            kind=kind,
            actor=_joined(SEPARATOR, "user", "pod", "address"),
            subject=_joined("/", "group", "resource", "namespace", "name"),
            part=pl.col("subresource").fill_null(""),
            verb=verb,
            version=pl.col("version").cast(pl.Int64, strict=False),
            error=pl.when(code >= 300, (verb != "get") | (code != 404)).then(pl.coalesce("message", "reason")),
            holder=holder,
            lease_duration=record.str.extract(r'leaseDurationSeconds\\?": ?(\d+)').cast(pl.UInt16, strict=False),
            electing=pl.col("agent").str.ends_with("leader-election").fill_null(False),
            uuid=pl.when(is_uuid)
            .then(pl.col("id").str.replace_all("-", "", literal=True))
            .str.to_integer(base=16, dtype=pl.UInt128, strict=False),
            text=pl.when(~is_uuid).then("id"),
            # Appending copies the text, and so lets go of the chunk's buffer.
            body=pl.when(telling, body.str.len_bytes() < _BODY_BYTES).then(body) + " ",
        )
        .cast({name: dtype for name, dtype in SCHEMA.items() if name != "source"})
    )


def _kind(kind: Kind) -> pl.Expr:
    return pl.lit(kind.value, KIND)


def _joined(separator: str, *columns: str) -> pl.Expr:
    return pl.concat_str(pl.col(*columns).fill_null(""), separator=separator)


# Short literals are several times faster to search for than `"verb":"…"`.
_WORDS = "|".join(f'"{word}"' for word in (*WRITE_VERBS, *LOCK_RESOURCES)) + "|/leases/|/configmaps/|/endpoints/"
_NOISE = r'"objectRef":\{"resource":"(?:subjectaccessreviews|tokenreviews|events)"|"(?:watch|list)","user":\{'
ANALYSIS = Interest(LINE.str.contains(_WORDS) & ~LINE.str.contains(_NOISE), _reduce)
