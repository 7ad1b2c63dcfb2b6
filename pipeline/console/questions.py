"""The refused questions, and the answers that the owner writes to them."""

from fastapi import APIRouter, Request, Response

from onrecord.agent import Agent
from onrecord.errors import OnRecordError
from onrecord.review.answers import LONGEST_ANSWER, LONGEST_QUESTION, Answers, teach
from onrecord.review.questions import MOST_WORDINGS, refused_questions
from onrecord.store.refusals import close_wordings, open_wordings
from pipeline.console.pages import ROWS, Form, Pages, go_to

LONGEST = {"question": LONGEST_QUESTION, "answer": LONGEST_ANSWER}


def question_routes(agent: Agent, pages: Pages) -> APIRouter:
    router, answers = pages.router(), Answers(agent.settings)

    @router.get("/questions")
    def refused(request: Request) -> Response:
        questions = refused_questions(agent.store, agent.reranker, agent.settings.language)
        listed = {"questions": questions[:ROWS], "further": len(questions[ROWS:])}
        return pages.show(request, "questions", 200, answers=answers.written(), longest=LONGEST, **listed)

    @router.post("/questions/answer")
    def answer(request: Request, form: Form) -> Response:
        question, text, keys = form.get("question", ""), form.get("answer", ""), form.getlist("wording")
        wordings = open_wordings(agent.store, MOST_WORDINGS, keys)
        try:
            trials = teach(agent, question, text, wordings)
        except OnRecordError as error:
            typed = {"question": question, "answer": text, "wordings": wordings, "longest": LONGEST}
            return pages.show(request, "answer", 400, problem=str(error), **typed)
        return pages.show(request, "answered", trials=trials)

    @router.post("/questions/dismiss")
    def dismiss(form: Form) -> Response:
        close_wordings(agent.store, form.getlist("wording"), agent.now())
        return go_to("/questions", done="dismissed")

    @router.post("/questions/remove")
    def remove(form: Form) -> Response:
        answers.remove(form.get("question", ""))
        return go_to("/questions", done="removed")

    return router
