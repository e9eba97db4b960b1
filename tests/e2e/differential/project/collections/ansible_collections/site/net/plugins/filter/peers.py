"""The survey does not read a collection's plugins, so it cannot know which facts this one wants."""

from jinja2 import pass_context


@pass_context
def fact_of(context, host, name):
    return context["hostvars"][host]["ansible_facts"].get(name)


class FilterModule:
    def filters(self):
        return {"fact_of": fact_of}
