- hosts: all
  gather_facts: false
  tasks:
    - meta: end_play
      when: number > 1
    - note: {say: done}
