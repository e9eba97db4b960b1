"""Returns facts of the usual size and depth, without contacting the host."""

from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        host = task_vars["inventory_hostname"]
        facts = {
            f"ansible_device{number}": {f"key{key}": f"{host} {key}".ljust(20) for key in range(9)}
            for number in range(100)
        }
        return {"ansible_facts": {**facts, "ansible_default_ipv4": {"address": f"{host}.site"}}}
