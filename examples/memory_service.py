"""A small FastAPI service: a chat route, and routes to list, edit and delete what is remembered.

    pip install fastapi uvicorn
    uvicorn --factory memory_service:create_app

It needs no key, as the model is a stand-in with a fixed reply. To use a real one, pass it to
`create_app`. It trusts the header `X-User`, so put your own authentication in `scope_of_user`.
"""

from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import Body, Depends, FastAPI, Header, Query
from fastapi.responses import JSONResponse
from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langgraph.checkpoint.memory import InMemorySaver

from langchain_slowave import Slowave, SlowaveError, SlowaveMiddleware

STATUS = {"invalid_input": 422, "not_found": 404, "forbidden": 403, "unavailable": 503}


def scope_of_user(x_user: Annotated[str, Header()]) -> str:
    return f"user:{x_user}"


Scope = Annotated[str, Depends(scope_of_user)]
Text = Annotated[str, Body(embed=True)]


class StandIn(FakeListChatModel):
    def bind_tools(self, tools, **options):
        return self


def create_app(path="./memory", model=None) -> FastAPI:
    memory = Slowave(path)
    agent = create_agent(
        model or StandIn(responses=["Noted."]),
        middleware=[SlowaveMiddleware(memory, scope=lambda _, runtime: runtime.context["scope"])],
        checkpointer=InMemorySaver(),
    )

    @asynccontextmanager
    async def lifespan(_):
        async with memory:
            await memory.awarm_up()
            yield

    app = FastAPI(lifespan=lifespan)

    @app.exception_handler(SlowaveError)
    def explain_error(_, error: SlowaveError):
        return JSONResponse({"detail": str(error)}, STATUS.get(error.code, 500))

    @app.post("/chats/{chat_id}")
    async def chat(chat_id: str, text: Text, scope: Scope):
        # With the scope in the thread's id, nobody can continue another user's chat.
        config = {"configurable": {"thread_id": f"{scope}/{chat_id}"}}
        result = await agent.ainvoke(
            {"messages": [("user", text)]}, config, context={"scope": scope}
        )
        return {"reply": result["messages"][-1].text}

    @app.get("/memories")
    async def list_memories(
        scope: Scope, offset: int = 0, limit: Annotated[int, Query(le=100)] = 20
    ):
        page = await memory.amemories(
            scope=scope, standing=True, newest_first=True, offset=offset, limit=limit
        )
        items = [{"id": one.memory_id, "text": one.content, "at": one.occurred_at} for one in page]
        return {"total": page.total, "items": items}

    @app.put("/memories/{memory_id}", status_code=204)
    async def edit_memory(memory_id: str, text: Text, scope: Scope):
        await memory.aedit(memory_id, text, scope=scope)

    @app.delete("/memories/{memory_id}", status_code=204)
    async def delete_memory(memory_id: str, scope: Scope):
        await memory.aforget(memory_id, scope=scope)

    return app
