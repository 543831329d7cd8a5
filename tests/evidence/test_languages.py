"""Symbols and their extent beyond Python and JavaScript. A symbol that is cut short hides changes."""

import pytest

from efm.core.errors import InvalidError
from efm.core.project import Project
from efm.evidence.pins import Pinner
from tests.evidence.test_locate import after

FILES = {
    "a.go": """\
const (
\tFast Kind = iota
\tSlow
)
type (
\tCart struct {
\t\tName string
\t}
)
type Store interface {
\tGet(id int) error
}
func (c *Cart) Total() int {
\tflush()
}
""",
    "a.rs": """\
enum Kind {
    Fast,
    Slow(u8),
}
fn total<T>(t: T) -> u8
where
    T: Copy,
{
    1
}
pub extern "C" fn start() {
    run();
}
""",
    "a.c": """\
typedef struct {
  int x;
} point_t;
int parse(const char *text);
static int counter;
static long
scan(int n)
{
  return n;
}
void flat(void)
{
flush();
}
""",
    "A.java": "class A {\n  private final Map<K, V> seen;\n  interface R {\n    void run(int a);\n  }\n}\n",
    "a.sh": "deploy() {\n  cat <<EOF\n}\nEOF\n  sync\n}\nrun-all() {\n  deploy\n}\n",
    "a.sql": """\
CREATE TABLE "shop"."users" (
  email text NOT NULL
);
CREATE VIEW active AS
SELECT email
FROM users;
CREATE FUNCTION one() RETURNS int AS $$
BEGIN
  RETURN 1;
END;
$$ LANGUAGE plpgsql;
CREATE TRIGGER audit AFTER DELETE ON users
BEGIN
  SELECT 1;
END;
CREATE INDEX CONCURRENTLY by_email ON users (email);
""",
    "a.yml": "paths:\n  /users/{id}:\n    get: 1\n",
    "a.json": '{\n  "scripts": {\n    "test:unit": "jest"\n  }\n}\n',
}
PLACES = {
    "a.go": {
        "Slow": "L3",
        "Cart": "L6-L8",
        "Cart.Name": "L7",
        "Store.Get": "L11",
        "(*Cart).Total": "L13-L15",
    },
    "a.rs": {"Kind::Slow": "L3", "total": "L5-L10", "start": "L11-L13"},
    "a.c": {"point_t": "L1-L3", "parse": "L4", "counter": "L5", "scan": "L6-L10", "flat": "L11-L14"},
    "A.java": {"A.seen": "L2", "R.run": "L4"},
    "a.sh": {"deploy": "L1-L6", "run-all": "L7-L9"},
    "a.sql": {"users.email": "L2", "active": "L4-L6", "one": "L7-L11", "audit": "L12-L15", "by_email": "L16"},
    "a.yml": {"paths./users/{id}": "L2-L3"},
    "a.json": {"scripts.test:unit": "L3"},
}


@pytest.mark.parametrize("path", FILES)
def test_a_symbol_covers_its_whole_definition(repo, path):
    repo.write(path, FILES[path])
    found = {symbol: after(repo, f"{path}::{symbol}", {}).now for symbol in PLACES[path]}
    assert found == {symbol: f"{path}:{lines}" for symbol, lines in PLACES[path].items()}


@pytest.mark.parametrize("path", ["a.go", "a.c"])
def test_a_call_is_no_symbol(repo, path):
    repo.write(path, FILES[path])
    with pytest.raises(InvalidError, match="no such symbol"):
        Pinner(Project(repo.root)).pin(f"{path}::flush")


def test_a_keyword_is_a_symbol_as_a_yaml_key_and_none_in_code(repo):
    repo.write("ci.yml", "default:\n  image: python\n")
    assert repo.memory.get(repo.add(source=["ci.yml::default"])).source == ["ci.yml::default"]
    repo.write("a.js", "function pay(order) {\n  if (order.paid) {\n    return;\n  }\n}\n")
    with pytest.raises(InvalidError, match="no such symbol"):
        repo.add(source=["a.js::if"])


def test_an_edited_column_is_changed(repo):
    repo.write("a.sql", FILES["a.sql"])
    found = after(repo, "a.sql::users.email", {"a.sql": "\n" + FILES["a.sql"].replace(" NOT NULL", "")})
    assert (found.state, found.now) == ("changed", "a.sql:L3")


def test_a_function_is_followed_past_the_prototype_that_it_leaves(repo):
    function = "int clamp(int value, int limit) {\n  return value > limit ? limit : value;\n}\n"
    repo.write("a.c", function)
    found = after(repo, "a.c::clamp", {"a.c": "int clamp(int value, int limit);\n", "b.c": function})
    assert (found.state, found.now) == ("moved", "b.c:L1-L3")


@pytest.mark.parametrize("source", ["a.json::build", "a.json:L2", "a.py:L2"])
def test_an_item_is_intact_whether_or_not_another_follows(repo, source):
    path = source.partition(":")[0]
    alone, followed = '{\n  "build": "tsc"\n}\n', '{\n  "build": "tsc",\n  "lint": "eslint"\n}\n'
    for old, new in ((alone, followed), (followed, alone)):
        repo.write(path, old)
        assert after(repo, source, {path: new}).state == "intact"
        repo.write(path, old)
        assert after(repo, source, {path: new.replace("tsc", "tsc -b")}).state == "changed"


@pytest.mark.parametrize(
    ("old", "new", "state"),
    [
        ("", "", "intact"),
        ("class Cart", "class Basket", "moved"),
        ("    def total", "    @cache\n    def total", "changed"),
        ("2)\n", "2)\n        self.log()\n", "changed"),
    ],
)
def test_a_shifted_symbol_is_intact_only_under_its_own_name_and_whole(repo, old, new, state):
    text = "class Cart:\n    def total(self):\n        return round(self.amount, 2)\n"
    repo.write("a.py", text)
    assert after(repo, "a.py::Cart.total", {"a.py": "import os\n" + text.replace(old, new)}).state == state
