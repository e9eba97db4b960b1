# args: -e step=once -e item=plain
- hosts: all
  gather_facts: false
  vars: {step: plain}
  tasks:
    - include_tasks: "tasks/{{ step }}.yml"
    - include_tasks: "tasks/{{ item }}.yml"
      loop: [throttled]
    - note: {say: done}
