- hosts: all
  gather_facts: false
  serial: 2
  tasks:
    - note: {say: before}
    - meta: end_play
      when: number == 3
    - note: {say: after}
