"""A module of the site's own, with a helper from the site's module_utils."""

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.arithmetic import twice

module = AnsibleModule({"number": {"type": "int"}}, supports_check_mode=True)
module.exit_json(answer=twice(module.params["number"]))
