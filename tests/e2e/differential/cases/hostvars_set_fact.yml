# part: yes
# quick: yes
- hosts: all
  gather_facts: false
  tasks:
    - note: {say: wait}
    - set_fact: {colour: "c{{ number }}"}
    - note: {say: read, value: "{{ hostvars['n%d' % (7 - number)].colour }}"}
