# quick: yes
- hosts: all
  gather_facts: false
  tasks:
    - note: {say: first, changed: "{{ number is odd }}"}
    - note: {say: second, value: "{{ groups.all }} {{ hostvars.head.number }}"}
      when: number > 2
    - note: {say: done}
