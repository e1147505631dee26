"""What is fuzzed. From a random generator, each target makes an input to show and a job that puts it to use.

A job may end well or raise a `relrl.Error`. It runs in an empty folder.
"""

from tests.stress.targets.programs import contexts, queries, repeated_queries, rules
from tests.stress.targets.saved_agents import agent_bytes, agent_contents
from tests.stress.targets.studies import studies
from tests.stress.targets.tasks import atoms, ppddl, rddl

_ALL = rddl, ppddl, atoms, queries, repeated_queries, rules, contexts, studies, agent_bytes, agent_contents
TARGETS = {target.__name__: target for target in _ALL}
