- hosts: all
  gather_facts: false
  tasks:
    - include_tasks: "{{ item }}"
      with_first_found: [tasks/os/plan9.yml, tasks/os/linux.yml]
    - note: {say: read, value: "{{ hostvars.n1.number }} {{ hostvars.n6.number }}"}
