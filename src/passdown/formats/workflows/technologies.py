"""Technologies that a specification may name, and when a word really names one. Pure."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

# `Name` or `Name=other|spellings`. A spelling that ends in `?` is also an everyday word, and needs context to count.
_KNOWN = {
    "frontend": """React Native, React=react?|reactjs|react.js, Next.js=next.js|nextjs|next js, Vue=vue|vuejs|vue.js,
        Nuxt=nuxt|nuxtjs|nuxt.js, Angular=angular?|angularjs, SvelteKit, Svelte=svelte, Astro=astro?, Remix=remix?,
        SolidJS=solidjs|solid.js, Preact, Ember=ember.js|emberjs, Gatsby=gatsby?, htmx, Alpine.js, jQuery, Qwik,
        Tailwind CSS=tailwind css|tailwindcss|tailwind?, Bootstrap=bootstrap?, Flutter=flutter?, SwiftUI, Blazor,
        Jetpack Compose, Electron=electron?, Tauri, Ionic=ionic?, Streamlit,
        Vanilla JS=vanilla js|vanilla javascript""",
    "backend": """Node.js=node.js|nodejs|node js|node?, Express=express?|express.js|expressjs, NestJS=nestjs|nest.js,
        Fastify, Koa, Hono, Deno, Bun=bun?, Python=python, Django, Flask=flask?, FastAPI=fastapi|fast api,
        Rails=ruby on rails|rails?, Ruby=ruby?, Sinatra=sinatra?, PHP, Laravel, Symfony, Go=go?|golang, Gin=gin?,
        Rust=rust?, Actix, Axum, Java=java?, Spring Boot=spring boot|springboot|spring?, Quarkus, Kotlin, Ktor, Scala,
        ASP.NET=asp.net core|asp.net, .NET=.net|dotnet, C#, Elixir=elixir?, Phoenix=phoenix?""",
    "database": """PostgreSQL=postgresql|postgres|psql|postgre sql, MySQL, MariaDB, SQLite=sqlite|sqlite3, Redis,
        MongoDB=mongodb|mongo|mongo db, DynamoDB, Cassandra=cassandra?, SQL Server=sql server|mssql, CockroachDB,
        Oracle=oracle database|oracle db|oracle?, Elasticsearch, Neo4j, CouchDB, Firebase, Firestore, Supabase,
        ClickHouse, DuckDB, InfluxDB, TimescaleDB, Cosmos DB=cosmos db|cosmosdb, BigQuery, Snowflake=snowflake?""",
}
_REFUSED = re.compile(
    r"(?i)(?:\b(?:not|no|never|without|avoid|avoiding|nor|neither|except|unlike|instead of|rather than|replace|"
    r"replacing|drop"
    r"|away from|off|(?:migrat|mov|switch|port|rewrit)\w+ (?:[\w-]+ ){0,5}from)|n't)\b"
    r"(?: (?:use|using|want|need|be|to|on|in|with|a|an|any|the|our|old|built|written|like))*\W{0,3}$"
)
_INTRODUCED = re.compile(
    r"(?i)(?:\b(?:using|uses?|with|in|on|to|by|prefer)|\b(?:stack|frontend|backend|database|framework|"
    r"language)\W*)\W{1,4}(?:an? )?$"
)
_QUALIFIED = re.compile(
    r"(?i) ?(?:v?\d|front-?end|back-?end|app\b|application|server|api\b|(?:micro)?service|framework|ui\b|spa\b|"
    r"cli\b|librar|database|dashboard|for (?:the )?(?:front|back|ui|api|server|client|styl))"
)
_ENDS = re.compile(r"(?i)\s*(?:$|[,.;:)/+&|]|(?:and|with|for|on|or|plus|using|that|backed)\b)")
_JOINED = re.compile(r"(?i)(?: ?v?[\d.]+)?[\s,/+&()]*(?:(?:and|or|nor|with|plus|on) )?")


class Mention(NamedTuple):
    start: int
    end: int
    part: str
    name: str
    refused: bool


@cache
def _spellings() -> tuple[re.Pattern[str], dict[str, tuple[str, str, bool]]]:
    table: dict[str, tuple[str, str, bool]] = {}
    for part, listed in _KNOWN.items():
        for name, _, others in (entry.strip().partition("=") for entry in listed.split(",")):
            table |= {
                spelled.rstrip("?"): (part, name, spelled.endswith("?"))
                for spelled in (others or name.lower()).split("|")
            }
    choices = "|".join(map(re.escape, sorted(table, key=len, reverse=True)))
    return re.compile(rf"(?ai)(?<![\w.@])(?:{choices})(?![a-z_#]|\.\w|-(?!based|powered|backed)[a-z])"), table


def mentions(sentence: str, *, about_stack: bool = False) -> Iterator[Mention]:
    pattern, table = _spellings()
    found = list(pattern.finditer(sentence))
    joined = [
        bool(n) and bool(_JOINED.fullmatch(sentence, found[n - 1].end(), match.start()))
        for n, match in enumerate(found)
    ]
    sure = [about_stack or not table[match[0].lower()][2] or _in_context(sentence, match) for match in found]
    for n in (*range(1, len(found)), *range(len(found) - 1, 0, -1)):  # one sure name vouches for the list that it is in
        if joined[n] and (sure[n] or sure[n - 1]):
            sure[n] = sure[n - 1] = True
    refused = False
    for n, match in enumerate(found):
        carried = (
            refused
            and joined[n]
            and re.search(r"\bn?or\b|/", sentence[found[n - 1].end() : match.end() + 12]) is not None
        )
        refused = carried or _REFUSED.search(sentence[max(match.start() - 80, 0) : match.start()]) is not None
        if sure[n] or (refused and match[0][0].isupper()):
            yield Mention(match.start(), match.end(), *table[match[0].lower()][:2], refused)


def _in_context(sentence: str, match: re.Match[str]) -> bool:
    before, capital = sentence[max(match.start() - 40, 0) : match.start()], match[0][0].isupper()
    qualified = _QUALIFIED.match(sentence, match.end())
    if (
        qualified
        and (capital or not qualified[0][-1].isdigit())
        and not re.fullmatch(r"Spring ?\d", sentence[match.start() : qualified.end()])
    ):
        return True
    if introduced := _INTRODUCED.search(before):
        vague = introduced[0].lower().split()[0] in ("to", "in", "on", "by")
        return bool(
            _ENDS.match(sentence, match.end())
            and (capital or not vague or (match[0] in ("react", "rust", "node") and "to" not in introduced[0]))
        )
    return False
