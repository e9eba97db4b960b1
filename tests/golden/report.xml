<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="clushible" tests="12" failures="1" errors="6" time="38.600">
  <testsuite name="site.yml" tests="12" failures="1" errors="6" time="38.600" skipped="1" timestamp="2026-01-02T03:04:05" hostname="admin1">
    <properties>
      <property name="run" value="20260102-030405-000abc"/>
      <property name="exit" value="2"/>
    </properties>
    <testcase classname="site.yml" name="n1" time="1.600"/>
    <testcase classname="site.yml" name="n2" time="3.800"/>
    <testcase classname="site.yml" name="n3" time="3.800"/>
    <testcase classname="site.yml" name="n4" time="3.800"/>
    <testcase classname="site.yml" name="n5" time="4.500">
      <failure type="failed" message="failed [Install packages]: One or more items failed item chrony: E: disk full E: &lt;dpkg&gt; &amp; &quot;\x1b[2J\xff&quot; gave up">One or more items failed
item chrony: E: disk full
E: &lt;dpkg&gt; &amp; &quot;\x1b[2J\xff&quot; gave up</failure>
    </testcase>
    <testcase classname="site.yml" name="n6" time="34.200">
      <error type="timed_out" message="timed_out [Install packages]: no answer within 30s">no answer within 30s</error>
    </testcase>
    <testcase classname="site.yml" name="n7" time="0.000">
      <error type="not_run" message="not_run: too many failures">too many failures</error>
    </testcase>
    <testcase classname="site.yml" name="n8" time="0.100">
      <error type="lost" message="lost [base : Write the motd]: its runner svc2 was lost">its runner svc2 was lost</error>
    </testcase>
    <testcase classname="site.yml" name="n9" time="3.000">
      <error type="unreachable" message="unreachable [Show the kernel]: ssh: connect to host n9 port 22: No route to host">ssh: connect to host n9 port 22: No route to host</error>
    </testcase>
    <testcase classname="site.yml" name="n10" time="0.000">
      <error type="not_run" message="not_run: too many failures">too many failures</error>
    </testcase>
    <testcase classname="site.yml" name="n11" time="0.000">
      <skipped message="unmatched"/>
    </testcase>
    <testcase classname="site.yml" name="n12" time="0.000">
      <error type="locked" message="locked: held by cron since 03:00">held by cron since 03:00</error>
    </testcase>
  </testsuite>
</testsuites>
