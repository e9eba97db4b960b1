- hosts: all
  gather_facts: false
  tasks:
    - note: {say: ask}
      register: answer
    - add_host: {name: n6, motto: "{{ answer.braces }}"}
    - note: {say: read, value: "{{ hostvars.n6.motto }} {{ motto | default('none') }}"}
