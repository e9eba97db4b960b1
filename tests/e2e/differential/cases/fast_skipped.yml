# quick: yes
- hosts: all
  gather_facts: false
  tasks:
    - command: /bin/false
      when: number > 6
      register: plain
    - command: /bin/false
      when: item > 6
      loop: [1, 2]
      register: looped
    - command: /bin/false
      loop: []
      register: empty
    - command: "{{ missing }}"
      when: [missing is defined, missing > 0]
    - note: {say: skipped, value: "{{ [plain, looped, empty] }}"}
    - note: {say: broken condition}
      when: number != 4 or missing
    - note: {say: done}
