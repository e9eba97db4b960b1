- hosts: all
  gather_facts: false
  tasks:
    - note: {say: first, value: "{{ missing if number == 4 else number }}"}
- hosts: all
  gather_facts: false
  tasks:
    - note: {say: done}
