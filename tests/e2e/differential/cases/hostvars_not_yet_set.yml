- hosts: all
  gather_facts: false
  tasks:
    - note: {say: wait}
    - note: {say: read, value: "{{ hostvars.n1.colour is defined }} {{ hostvars.n6.colour is defined }}"}
    - set_fact: {colour: new}
