# part: yes
# quick: yes
- hosts: all
  gather_facts: false
  tasks:
    - note: {say: before}
    - note: {say: once, changed: true}
      run_once: true
      register: elected
    - note: {say: after, value: "{{ elected.host }} {{ elected is changed }}"}
