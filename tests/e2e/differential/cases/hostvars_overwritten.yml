- hosts: all
  gather_facts: false
  tasks:
    - set_fact: {colour: old}
    - note: {say: wait}
    - note: {say: read, value: "{{ hostvars.n1.colour }} {{ hostvars.n6.colour }}"}
    - set_fact: {colour: new}
    - note: {say: read again, value: "{{ hostvars.n1.colour }} {{ hostvars.n6.colour }}"}
