- hosts: all
  gather_facts: false
  tasks:
    - include_tasks: tasks/once.yml
      when: number in [3, 5, 6]
    - note: {say: done, value: "{{ elected.host | default('nobody') }}"}
