<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="4" failures="2" errors="0" time="0.014639684">
    <testsuite name="a.test.js" timestamp="2026-12-31T12:50:56.357Z" hostname="sandbox" tests="3" failures="1" errors="0" skipped="1" time="0.014639684">
        <testcase classname="a.test.js" name="sum &gt; adds &quot;one&quot; {" time="0.001221973">
        </testcase>
        <testcase classname="a.test.js" name="sum &gt; fails" time="0.010974174">
            <failure message="expected { fullName: &apos;x&apos;, status: &apos;passed&apos; } to deeply equal {}" type="AssertionError">
AssertionError: expected { fullName: &apos;x&apos;, status: &apos;passed&apos; } to deeply equal {}

- Expected
+ Received

- {}
+ {
+   &quot;fullName&quot;: &quot;x&quot;,
+   &quot;status&quot;: &quot;passed&quot;,
+ }

 ❯ a.test.js:2:119
            </failure>
        </testcase>
        <testcase classname="a.test.js" name="sum &gt; skips" time="0">
            <skipped/>
        </testcase>
    </testsuite>
    <testsuite name="b.test.js" timestamp="2026-12-31T12:50:56.368Z" hostname="sandbox" tests="1" failures="1" errors="0" skipped="0" time="0">
        <testcase classname="b.test.js" name="b.test.js" time="0">
            <failure message="Cannot find module &apos;./gone&apos; imported from &apos;/app/b.test.js&apos;" type="Error">
Error: Cannot find module &apos;./gone&apos; imported from &apos;/app/b.test.js&apos;
 ❯ b.test.js:1:1

⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯
Serialized Error: { code: &apos;ERR_MODULE_NOT_FOUND&apos; }
Caused by: Caused by: Error: Failed to load url ./gone (resolved id: ./gone) in /app/b.test.js. Does the file exist?
 ❯ loadAndTransform ../../node_modules/vite/dist/node/chunks/config.js:22907:33
            </failure>
        </testcase>
    </testsuite>
</testsuites>
