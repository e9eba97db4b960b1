- hosts: all
  gather_facts: false
  vars: {home: "{{ playbook_dir }}/tasks/os"}
  tasks:
    - include_tasks: "{{ home }}/linux.yml"
    - note: {say: read, value: "{{ hostvars.n1.number }} {{ hostvars.n6.number }}"}
- hosts: linux
  gather_facts: false
  tasks:
    - note: {say: done}
