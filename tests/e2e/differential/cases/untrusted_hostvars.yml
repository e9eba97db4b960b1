- hosts: all
  gather_facts: false
  tasks:
    - note: {say: ask}
      register: answer
    - note: {say: gather, facts: {motto: "{{ answer.braces }}"}}
    - set_fact: {literal: !unsafe "{{ 6 * 7 }}", nested: {list: ["{{ answer.braces }}"]}}
    - note:
        say: read
        value: "{{ [peer.answer.braces, peer.ansible_facts.motto, peer.literal, peer.nested] }}"
      vars: {peer: "{{ hostvars['n%d' % (7 - number)] }}"}
