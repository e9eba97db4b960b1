- hosts: all
  gather_facts: false
  tasks:
    - note: {say: on head}
      delegate_to: head
    - note: {say: on a peer}
      delegate_to: "n{{ 7 - number }}"
