# A template that changes a variable in place does so in its own fork, and nobody else sees it.
- hosts: all
  gather_facts: false
  vars: {shared: [start]}
  tasks:
    - set_fact: {mine: [start]}
    - debug: {msg: "{{ shared.append(number) }} {{ mine.append(number) }} {{ groups.db.append('n1') }}"}
    - debug: {msg: never}
      when: mine.pop() == 'never'
    - note: {say: read, value: "{{ [shared, mine, groups.db] }}"}
