- hosts: all
  gather_facts: false
  tasks:
    - set_fact:
        thing: {whole: 7, real: 1.5, nothing: null, truth: true, text: "007", wide: "größe ✓", list: [[], {}]}
        day: 2020-01-02
        by_number: {1: one}
    - note:
        say: read
        value: "{{ [hostvars.n6.thing, hostvars.n6.day | type_debug, hostvars.n6.by_number[1]] }}"
