- hosts: all
  gather_facts: false
  tasks:
    - group_by: {key: last}
      when: number == 6
- hosts: all:!last
  gather_facts: false
  tasks:
    - note: {say: others, value: "{{ groups.last }}"}
