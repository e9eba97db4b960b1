- hosts: all
  gather_facts: false
  tasks:
    - note: {say: before}
    - meta: end_play
      when: number == 1
    - note: {say: never}
- hosts: all
  gather_facts: false
  tasks:
    - note: {say: done}
