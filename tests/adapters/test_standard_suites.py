"""langchain-tests' suites for tools and retrievers, and what the retriever adds to them."""

import pytest
from langchain_tests.integration_tests import RetrieversIntegrationTests, ToolsIntegrationTests
from langchain_tests.unit_tests import ToolsUnitTests

from langchain_slowave import Slowave, SlowaveRetriever

from .scripted import SCOPE, VEGAN, Tools

EXAMPLES = {
    "slowave_activate": {"task": "Deploy the service", "initial_goal": "deploy"},
    "session_start": {"mode": "planning"},
    "slowave_remember": {"content": VEGAN},
    "slowave_recall": {"query": "deploy"},
    "slowave_feedback": {"retrieval_id": "ret_unknown"},
    "slowave_commit": {"outcome": "success", "outcome_summary": "Deployed."},
    "slowave_forget": {"memory_ids": ["sch_1"]},
    "slowave_update_task": {"memory_id": "sch_1", "status": "done"},
    "read_document": {"documentType": "soul"},
    "slowave_update_document": {"documentType": "checks", "content": "Run the tests."},
}


@pytest.fixture(scope="module")
def stocked(tmp_path_factory):
    with Slowave(tmp_path_factory.mktemp("store")) as memory:
        for service in ("billing", "search", "mail", "login"):
            text = f"We deploy the {service} service with Argo."
            memory.remember(text, scope=SCOPE, occurred_at="2024-03-05", metadata={"of": service})
        yield memory


class EveryTool:
    @pytest.fixture(autouse=True, params=EXAMPLES)
    def _choose_tool(self, request, stocked):
        self._tool = Tools(stocked, scope="project:tools").by_name[request.param]

    @property
    def tool_constructor(self):
        return self._tool

    @property
    def tool_invoke_params_example(self):
        return EXAMPLES[self._tool.name]


class TestToolsAsUnits(EveryTool, ToolsUnitTests):
    pass


class TestToolsInUse(EveryTool, ToolsIntegrationTests):
    pass


class TestRetriever(RetrieversIntegrationTests):
    @pytest.fixture(autouse=True)
    def _use_store(self, stocked):
        self._memory = stocked

    @property
    def retriever_constructor(self):
        return SlowaveRetriever

    @property
    def retriever_constructor_params(self):
        return {"memory": self._memory, "scope": SCOPE}

    @property
    def retriever_query_example(self):
        return "How do we deploy a service?"


async def test_documents_carry_id_score_pathway_and_date(stocked):
    retriever = SlowaveRetriever(memory=stocked, scope="user:{user_id}")
    config = {"configurable": {"user_id": "ana"}}
    best, *rest = await retriever.ainvoke("How is billing deployed?", config)
    assert stocked.get(best.id, scope=SCOPE).content == best.page_content
    assert best.metadata["metadata"] == {"of": "billing"}
    assert best.metadata["pathway"] == "direct"
    assert best.metadata["occurred_at"].startswith("2024-03-05")
    assert all(other.metadata["score"] <= best.metadata["score"] for other in rest)
    assert retriever.invoke("How is billing deployed?", config, since="2025-01-01") == []
