- hosts: all
  gather_facts: false
  tasks:
    - note: {say: before}
    - pause: {seconds: 1}
      register: waited
    - note: {say: done, value: "{{ waited is defined }}"}
