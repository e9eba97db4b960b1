- hosts: all
  gather_facts: false
  tasks:
    - include_tasks: tasks/grouping.yml
- hosts: chosen:parity_1
  gather_facts: false
  tasks:
    - note: {say: chosen, value: "{{ badge | default('none') }}"}
