"""The review console: the owner's pages under /console. All but the login page and its style need a session."""

from fastapi import APIRouter, Depends

from onrecord.agent import Agent
from pipeline.console.calls import call_routes
from pipeline.console.deliveries import delivery_routes
from pipeline.console.desk import desk_routes
from pipeline.console.login import Gate
from pipeline.console.pages import Pages
from pipeline.console.questions import question_routes


def console_router(agent: Agent) -> APIRouter:
    pages = Pages(agent)
    gate = Gate(agent, pages)
    console = APIRouter()
    console.include_router(gate.routes())
    for routes in (call_routes, question_routes, desk_routes, delivery_routes):
        console.include_router(routes(agent, pages), dependencies=[Depends(gate.admit)])
    return console
