- hosts: all
  gather_facts: false
  tasks:
    - debug: {msg: "{{ word }}"}
      vars: {word: "mine {{ number }}"}
      register: first
    - debug: {msg: "{{ word | default('gone') }} {{ item }} {{ at }}"}
      loop: [a]
      loop_control: {index_var: at}
      delegate_to: head
      register: second
    - note: {say: read, value: "{{ [first.msg, second.results[0].msg, item is defined] }}"}
