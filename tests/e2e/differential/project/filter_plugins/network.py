"""A filter that finds other hosts' facts by itself, where no template shows it."""

from jinja2 import pass_context


def facts_of(context, host):
    return context["hostvars"][host]["ansible_facts"]


@pass_context
def address_of(context, host):
    return facts_of(context, host).get("address")


class FilterModule:
    def filters(self):
        return {"address_of": address_of}
