# quick: yes
- hosts: all
  gather_facts: false
  tasks:
    - note: {say: once}
      run_once: true
      register: answer
    - set_fact: {copied: "{{ answer.braces }}"}
      run_once: true
    - note: {say: read, value: "{{ answer.braces }} {{ copied }}"}
