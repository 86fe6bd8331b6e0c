"""Our review, in the place of CrewAI's prompt, which hides the draft and crashes with no input."""

from crewai.agents.parser import AgentFinish
from crewai.core.providers.human_input import ExecutorContext, SyncHumanInputProvider

from finance_crew.orchestration.internals import revise
from finance_crew.orchestration.tasks.task import CrewTask


class HumanInput(SyncHumanInputProvider):
    def handle_feedback(
        self, formatted_answer: AgentFinish, context: ExecutorContext
    ) -> AgentFinish:
        task = context.task
        assert isinstance(task, CrewTask)
        while feedback := task.review(str(formatted_answer.output)):
            formatted_answer = revise(context, feedback)
        context.ask_for_human_input = False
        return formatted_answer
