# What Helmward left after kills and faults, as test/compat/storedstate saved it. Never edit this.
# REPOSITORY stands for the address that serves the chart.
apiVersion: helmward.io/v1
kind: ChartSource
metadata:
  name: charts
  namespace: stored-1-recovery
spec:
  url: REPOSITORY
---
apiVersion: v1
data:
  release: SDRzSUFBQUpib2dBLzVTVlVYT2JPQlNGLzR1Zk83c2doNlJrcGcrQkJpSEh3V3M3bHBCMjlrRkNqc0NXREJzREJqcjk3enNpYVd1M21kbmROMHVqeTVXK2U4N3hsMG1XODVkNmN2dGxVbTlOcFhtOVBVNXUvL3d5T1hDem5keisyUHc5S3cvUGhUSzgrcTNuUms4K1RDU3YrZVIyUXRPZ3dnYjNHZEN0MkpWSzd1NGZPTkFOKzF5cUpmQWJadlRoaVVTbjBMaGF3bWhQMDFXK1VLVkMwTXNGMlZ5anVMNUJvYmRtcE5NMFRmUjhQKzZyNTlSNVlEQnk2RlA1Z01JQXNIUTJjT0kzaXlLNDJmWjN6UkxrZVhaWU50OTdGOEZIRkVldW1LNDBpbDAvTE82VUlIaklRSFJnVDZYYVRvOXFybGt1WXF5ejNxdFptZ3lVU0kzaWs4cFMzRXI0MnRQMm9xUnpXZnI0N1c3a2JhMmV3OEFSVGpVSWNHVi9kNUw0RGxzSC92T3kvRFQ1K3VFZGF0dXVmdUhIbjVDRmgvcG12ZzRxVnR3MTJFUkhTZkF3TjhtUkVsMi9YdDJwNTh0eWh5SlpTYWlVTUI4VkJYNGo0MWtyWUtlekluQkVIeFNjZUhzRXRUTVBneHpCdDNxb0J3UTlMUTN1VVR6VGxLeTh1YXJ5REdweWhoQThMcXNYVzc4b2d1VzRueVlPSTU2RGpYK1V4TlZMME9XY09BK0NZSWVTVlM3aHZjWFJVT0xxYnlQWUdIeGtKQnJZMmx2WWZYdjM1MlUxWkJEdjdCbEtrcDNGL0VUOC9ZZ3pxdGVNUkhzOG5WVVM0aitFU1hTNlBxbk00RUZNY1U4QkhteGRabkJubWNoNEhNRWdvZC9iVVMyS3UrNkphTjlLWXpzOTFnamlob1VXZjNXejdSMGxnWFo0ZU1HMGxjUnpHRmtoQWZ5WEM3YjNPS2RBcWV5QUd3UjlnK0pWeWROSHhhSGY4ajZ3N3dJc2ZWUUNlQnBCdDgzTTVrTE8vOEwwc3dDZTRVUW1OTDI3WUdobHlRQnVXRHJMSmNTTGM1NzJmdk5scVJEc2NtcndNUnRLdFFWNUs4RHhUWXBYNmpsOWxUWWxYaU9tZGk2NkZZZVJVOGxJVjg4UFNUbC9yK1pWYzFxWXBmck9MMzdWMTVrdHh2bXkrN0YrUERkZk8zVm9vaFBIVEdlSHBCTGc2aHJGdEF0TlhRbXp2RWIzU1NzTXE1amo1dGxkVmJOMGxaL1o5bHd2KzdtZWFRRnhub0ZOODJTaWVyVE8yaTN0YlA3M204N3Q5eU1xMUhZNjA5TG84Nmk0NkxzeEdQQjBmTWN2My9odm1xcGF1ditKVC9HbzhIZ3VhRVFmTkFMWUNGcTFLSjY1b2dncUdaNFVYUWNQQWlERmlMZlArbURLb2RYZHZaSVFEeklNQnBycUFjVkorNDZ1Q3BxdWRqejB6ejFydi9XTHJvUmwraFoxcy9janRSNzFmYklhaXhwaGZJZW1xMG9BYi9RZGgvZ28xdDdBUTMrY3lSdS81aklpWFQ4OEpDZEdIc2VlRXVJNmcxMHU0V1pjb3pCNDliK04rSEJjOXl4TkhKck9uQTMwajV3azNxSUlGaXhsT3Z0eFppZUE1MUNpclMrR1JSR0lMUmovQnE0UnJGcGFuQlFuYnM2QVhlTXJTdHlUZ0p1R0U4OUdkY1ZDLzI4QlpuNzZsZ09Xc2ZWU3FENTltbno5NjhNL0FBQUEvLytVa1UycjNEd01oZitLT2UvV21ldUV0N2VNdGwxMzFkSkZFUlFSSzlOdy9SRnNKekFNK2UrRjVtYmFiYmNIQ2VrOEQ2STI4ZElFOUVDU3FDQVVIZk9tNVE2TFRVdWRjd0todjdpTGc0VXM4N2RudUEzWUxVSWUzMEJwRGNGaWs3QnFCVDBRdFZhNUtRaGVKMWxEdzc3Yjg4UWthMmpxWVRHbktZTWVtT1pTMncrdlM4aDM5U0FNYm5qdCtxRWJYcis2SzduL3libkxCL2Z4MnJ0K3VINkhSWkIvWFBBYXRLa0hBUlplNjFqbXBSMUZ4cDlTbWptTG03TnNiZExXQ3NMenI5MGlTcG9uclEyRXJ1czQvV2UrNUxXTVN1WUU5OUkwTGtHYTFwY3hwMm0rUlZrdWQ0bUIweDk4WkxhZTA5dWNQSmxQdjZjK3k4THA5RUdjakVrU2xjdzdMRTdQZkRzTWtPSERDNE9UTWUvRXlmQ0ovTWdQSjJRWUQyWkcxRnJscHN3TVl1WlREek5qWjNENlczdHZrU1JxWFdSVUVHckxSWDNYZDBYSHZHbTVZLzgxQVBXbU91RW1DUUFB
kind: Secret
metadata:
  annotations:
    helmward.io/cause: Install
    helmward.io/message: chart recovery 1.0.0
    helmward.io/source-revision: 1.0.0
  labels:
    createdAt: "1798275840"
    helmward.io/attempt: "1"
    helmward.io/chart-digest: sha256-6koce3ezipf7htit4auknn2dh7d2d43skhu6w7zioahb6vzdhr3q
    helmward.io/chart-name: recovery
    helmward.io/chart-version: 1.0.0
    helmward.io/goal: ovhtjtg2pbk6jsibwn2c6jr7zwwkkphdc6kogoxghelpokmkuxsa
    helmward.io/owner: v6zwkp3dknykagstt5ys4wq7eitutrkkjv47khrjmrz7dhrigd6q
    helmward.io/revision: "1"
    helmward.io/spec-hash: v1-cvmd6qnagk7cwv7iqkddmxmkob347ocf5cbmkm4azrvlizcpi74q
    modifiedAt: "1798275840"
    name: faulted
    owner: helm
    status: deployed
    version: "1"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:release: {}
      f:metadata:
        f:annotations:
          .: {}
          f:helmward.io/cause: {}
          f:helmward.io/message: {}
          f:helmward.io/source-revision: {}
        f:labels:
          .: {}
          f:createdAt: {}
          f:helmward.io/attempt: {}
          f:helmward.io/chart-digest: {}
          f:helmward.io/chart-name: {}
          f:helmward.io/chart-version: {}
          f:helmward.io/goal: {}
          f:helmward.io/owner: {}
          f:helmward.io/revision: {}
          f:helmward.io/spec-hash: {}
          f:modifiedAt: {}
          f:name: {}
          f:owner: {}
          f:status: {}
          f:version: {}
      f:type: {}
    manager: helmward
    operation: Update
    time: "2026-12-26T09:04:00Z"
  name: sh.helm.release.v1.faulted.v1
  namespace: stored-1-recovery
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUpib2dBLzVTVlVYT2JPQlNGLzR1Zk83c2doNlJrcGcrQkJpSEh3V3M3bHBCMjlrRkNqc0NXREJzREJqcjk3enNpYVd1M21kbmROMHVqeTVXK2U4N3hsMG1XODVkNmN2dGxVbTlOcFhtOVBVNXUvL3d5T1hDem5keisyUHc5S3cvUGhUSzgrcTNuUms4K1RDU3YrZVIyUXRPZ3dnYjNHZEN0MkpWSzd1NGZPTkFOKzF5cUpmQWJadlRoaVVTbjBMaGF3bWhQMDFXK1VLVkMwTXNGMlZ5anVMNUJvYmRtcE5NMFRmUjhQKzZyNTlSNVlEQnk2RlA1Z01JQXNIUTJjT0kzaXlLNDJmWjN6UkxrZVhaWU50OTdGOEZIRkVldW1LNDBpbDAvTE82VUlIaklRSFJnVDZYYVRvOXFybGt1WXF5ejNxdFptZ3lVU0kzaWs4cFMzRXI0MnRQMm9xUnpXZnI0N1c3a2JhMmV3OEFSVGpVSWNHVi9kNUw0RGxzSC92T3kvRFQ1K3VFZGF0dXVmdUhIbjVDRmgvcG12ZzRxVnR3MTJFUkhTZkF3TjhtUkVsMi9YdDJwNTh0eWh5SlpTYWlVTUI4VkJYNGo0MWtyWUtlekluQkVIeFNjZUhzRXRUTVBneHpCdDNxb0J3UTlMUTN1VVR6VGxLeTh1YXJ5REdweWhoQThMcXNYVzc4b2d1VzRueVlPSTU2RGpYK1V4TlZMME9XY09BK0NZSWVTVlM3aHZjWFJVT0xxYnlQWUdIeGtKQnJZMmx2WWZYdjM1MlUxWkJEdjdCbEtrcDNGL0VUOC9ZZ3pxdGVNUkhzOG5WVVM0aitFU1hTNlBxbk00RUZNY1U4QkhteGRabkJubWNoNEhNRWdvZC9iVVMyS3UrNkphTjlLWXpzOTFnamlob1VXZjNXejdSMGxnWFo0ZU1HMGxjUnpHRmtoQWZ5WEM3YjNPS2RBcWV5QUd3UjlnK0pWeWROSHhhSGY4ajZ3N3dJc2ZWUUNlQnBCdDgzTTVrTE8vOEwwc3dDZTRVUW1OTDI3WUdobHlRQnVXRHJMSmNTTGM1NzJmdk5scVJEc2NtcndNUnRLdFFWNUs4RHhUWXBYNmpsOWxUWWxYaU9tZGk2NkZZZVJVOGxJVjg4UFNUbC9yK1pWYzFxWXBmck9MMzdWMTVrdHh2bXkrN0YrUERkZk8zVm9vaFBIVEdlSHBCTGc2aHJGdEF0TlhRbXp2RWIzU1NzTXE1amo1dGxkVmJOMGxaL1o5bHd2KzdtZWFRRnhub0ZOODJTaWVyVE8yaTN0YlA3M204N3Q5eU1xMUhZNjA5TG84Nmk0NkxzeEdQQjBmTWN2My9odm1xcGF1ditKVC9HbzhIZ3VhRVFmTkFMWUNGcTFLSjY1b2dncUdaNFVYUWNQQWlERmlMZlArbURLb2RYZHZaSVFEeklNQnBycUFjVkorNDZ1Q3BxdWRqejB6ejFydi9XTHJvUmwraFoxcy9janRSNzFmYklhaXhwaGZJZW1xMG9BYi9RZGgvZ28xdDdBUTMrY3lSdS81aklpWFQ4OEpDZEdIc2VlRXVJNmcxMHU0V1pjb3pCNDliK04rSEJjOXl4TkhKck9uQTMwajV3azNxSUlGaXhsT3Z0eFppZUE1MUNpclMrR1JSR0lMUmovQnE0UnJGcGFuQlFuYnM2QVhlTXJTdHlUZ0p1R0U4OUdkY1ZDLzI4QlpuNzZsZ09Xc2ZWU3FENTltbno5NjhNL0FBQUEvLzk4a3MyTzFEQVFoRitsVlZ4QXltU1R3QzZNcjV3NGNBSnhXRmxDdlhabk5ocW5IV3duTUJybDNaSG1iMEZJSEYwcVYvOTlHS1d3NThJd1J5aVBBb01rTGk2U0RxaXdTTXBEVkJpMGRWTTNxTURUOE8wbUxoM1dDaUc2UFl6T0lWUllPTXlTWVk0WUpXZmVDUXk4OUR5SGduV3RyaVY2bmtNUmp3cUQ5aEhtaUg1SXVYejNNb1Y0RUErRHJ1a2VObTIzNlI2K05sdlR2RE5OVTk4Mzc3ZHQwM2JiUjFRSS9MOFBiV2ZldG5WenYvM3dzTjIyN1NNcWVBbFNUdG1uUjNacG1NcDVFSjZtY0JoMFJ4K2o5c1B1TTArVVMwemlOKzNtdW82N1M5T0dQbW1ScEJ4SVVvcUpvbk56U3VJTjlUd0U4ZVE0aEVGMzlGT2VubVBjazhWVGludlJXbjd4T0FXcFhSd3RidllTeVhFSVY3c2gxbXV5VW5rV3lwSVdTZlRhSXM2RllrOHhlVWtXYitpWk0wMUpGdEVpL3VSTjhtT1dYS2hQY2FROE95ZmlCOTJoUWk1YzVneURub2NnSG1zRmQ1cjI3MnRsY1ZFOTFnb2o2OUJMTGpEWWJEWldYOUdYT0NjbmhxNkUzQlVacDhCRjh0MDVhdVNwUHZBWXJMNXdZbWhwcmU0SDllWmx2VmF2NEJtclJNcWpHTHBRWWZXbUwyZlVETmt6Z0JaV2lTNW9HYktYYnMveW1UMURGa2RyTFViSm1YZGlyWVd4OW1hMUZxdUYxVC9wYnBzS3lxUGtpWjNBNEovYlkvMDlBRXlOQVhvT0NnQUE=
kind: Secret
metadata:
  annotations:
    helmward.io/cause: Recovery
    helmward.io/failure: 'applying ConfigMap stored-1-recovery/faulted: Internal error
      occurred: failed calling webhook "broken.example.com": failed to call webhook:
      an error on the server ("out of order") has prevented the request from succeeding'
    helmward.io/message: revision 9 was cut short
    helmward.io/source-revision: 1.0.0
  labels:
    createdAt: "1798276351"
    helmward.io/attempt: "1"
    helmward.io/chart-digest: sha256-6koce3ezipf7htit4auknn2dh7d2d43skhu6w7zioahb6vzdhr3q
    helmward.io/chart-name: recovery
    helmward.io/chart-version: 1.0.0
    helmward.io/faults: "8"
    helmward.io/goal: jrcuxv7diogbxjyyz6j3o2pqrco4qsogp7c6qtmejksxyrsnc7da
    helmward.io/outcome: faulted.10
    helmward.io/owner: v6zwkp3dknykagstt5ys4wq7eitutrkkjv47khrjmrz7dhrigd6q
    helmward.io/revision: "10"
    helmward.io/spec-hash: v1-7ltmjuihazb365zv2gyu4ao22xa4liwiij3e4gzmsom6dnsojyyq
    modifiedAt: "1798276351"
    name: faulted
    owner: helm
    status: failed
    version: "10"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:release: {}
      f:metadata:
        f:annotations:
          .: {}
          f:helmward.io/cause: {}
          f:helmward.io/failure: {}
          f:helmward.io/message: {}
          f:helmward.io/source-revision: {}
        f:labels:
          .: {}
          f:createdAt: {}
          f:helmward.io/attempt: {}
          f:helmward.io/chart-digest: {}
          f:helmward.io/chart-name: {}
          f:helmward.io/chart-version: {}
          f:helmward.io/faults: {}
          f:helmward.io/goal: {}
          f:helmward.io/outcome: {}
          f:helmward.io/owner: {}
          f:helmward.io/revision: {}
          f:helmward.io/spec-hash: {}
          f:modifiedAt: {}
          f:name: {}
          f:owner: {}
          f:status: {}
          f:version: {}
      f:type: {}
    manager: helmward
    operation: Update
    time: "2026-12-26T09:12:31Z"
  name: sh.helm.release.v1.faulted.v10
  namespace: stored-1-recovery
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUpib2dBLzVTVlVYT2JPQlNGLzR1Zk83c2doNlJrcGcrQkJpSEh3V3M3bHBCMjlrRkNqc0NXREJzREJqcjk3enNpYVd1M21kbmROMHVqeTVXK2U4N3hsMG1XODVkNmN2dGxVbTlOcFhtOVBVNXUvL3d5T1hDem5keisyUHc5S3cvUGhUSzgrcTNuUms4K1RDU3YrZVIyUXRPZ3dnYjNHZEN0MkpWSzd1NGZPTkFOKzF5cUpmQWJadlRoaVVTbjBMaGF3bWhQMDFXK1VLVkMwTXNGMlZ5anVMNUJvYmRtcE5NMFRmUjhQKzZyNTlSNVlEQnk2RlA1Z01JQXNIUTJjT0kzaXlLNDJmWjN6UkxrZVhaWU50OTdGOEZIRkVldW1LNDBpbDAvTE82VUlIaklRSFJnVDZYYVRvOXFybGt1WXF5ejNxdFptZ3lVU0kzaWs4cFMzRXI0MnRQMm9xUnpXZnI0N1c3a2JhMmV3OEFSVGpVSWNHVi9kNUw0RGxzSC92T3kvRFQ1K3VFZGF0dXVmdUhIbjVDRmgvcG12ZzRxVnR3MTJFUkhTZkF3TjhtUkVsMi9YdDJwNTh0eWh5SlpTYWlVTUI4VkJYNGo0MWtyWUtlekluQkVIeFNjZUhzRXRUTVBneHpCdDNxb0J3UTlMUTN1VVR6VGxLeTh1YXJ5REdweWhoQThMcXNYVzc4b2d1VzRueVlPSTU2RGpYK1V4TlZMME9XY09BK0NZSWVTVlM3aHZjWFJVT0xxYnlQWUdIeGtKQnJZMmx2WWZYdjM1MlUxWkJEdjdCbEtrcDNGL0VUOC9ZZ3pxdGVNUkhzOG5WVVM0aitFU1hTNlBxbk00RUZNY1U4QkhteGRabkJubWNoNEhNRWdvZC9iVVMyS3UrNkphTjlLWXpzOTFnamlob1VXZjNXejdSMGxnWFo0ZU1HMGxjUnpHRmtoQWZ5WEM3YjNPS2RBcWV5QUd3UjlnK0pWeWROSHhhSGY4ajZ3N3dJc2ZWUUNlQnBCdDgzTTVrTE8vOEwwc3dDZTRVUW1OTDI3WUdobHlRQnVXRHJMSmNTTGM1NzJmdk5scVJEc2NtcndNUnRLdFFWNUs4RHhUWXBYNmpsOWxUWWxYaU9tZGk2NkZZZVJVOGxJVjg4UFNUbC9yK1pWYzFxWXBmck9MMzdWMTVrdHh2bXkrN0YrUERkZk8zVm9vaFBIVEdlSHBCTGc2aHJGdEF0TlhRbXp2RWIzU1NzTXE1amo1dGxkVmJOMGxaL1o5bHd2KzdtZWFRRnhub0ZOODJTaWVyVE8yaTN0YlA3M204N3Q5eU1xMUhZNjA5TG84Nmk0NkxzeEdQQjBmTWN2My9odm1xcGF1ditKVC9HbzhIZ3VhRVFmTkFMWUNGcTFLSjY1b2dncUdaNFVYUWNQQWlERmlMZlArbURLb2RYZHZaSVFEeklNQnBycUFjVkorNDZ1Q3BxdWRqejB6ejFydi9XTHJvUmwraFoxcy9janRSNzFmYklhaXhwaGZJZW1xMG9BYi9RZGgvZ28xdDdBUTMrY3lSdS81aklpWFQ4OEpDZEdIc2VlRXVJNmcxMHU0V1pjb3pCNDliK04rSEJjOXl4TkhKck9uQTMwajV3azNxSUlGaXhsT3Z0eFppZUE1MUNpclMrR1JSR0lMUmovQnE0UnJGcGFuQlFuYnM2QVhlTXJTdHlUZ0p1R0U4OUdkY1ZDLzI4QlpuNzZsZ09Xc2ZWU3FENTltbno5NjhNL0FBQUEvLzk4a3MySzNEb1FoVitsT0hkekw3Zzl0dStraDlZMnF5eXlTc2hpRUlRYXFkeGpXaTQ1a3V5a2FmenVnZjZiaEVDV09oeWQrdnN3U21IUGhXRk9VQjRGQmtsY1hDUWRVV0dSbEllb01HanJwbTVRZ2FmaHkxMWNPcXdWUW5RSEdKMURxTEJ3bUNYRG5EQkt6cndYR0hqcGVRNEY2MXJkU3ZROGh5SWVGUWJ0STh3Si9aQnkrZXBsQ3ZFb0hnWmQwMjAzYmJmcHRwK2JuV2tlVGRQVTc1cW5YZHUwM2U0WkZRTC83VVBYbXViL3V0MTEyKzNUdG4xOFJnVXZRY281Ky96SUxnMVR1UXpDMHhTT2crN3BmZFIrMkgva2lYS0pTZnltM2R6VzhYQnQydEFITFpLVUEwbEtNVkYwYms1SnZLR2VoeUNlSEljdzZKNit5OHRyakFleWVFbnhJRnJMRHg2bklMV0xvOFhkWGlJNUR1Rm1OOFI2UzFZcXIwSlowaUtKL3JXSWM2SFlVMHhla3NWLzlNcVpwaVNMYUJGLzlpYjVOa3N1MUtjNFVwNmRFL0dEN2xFaEZ5NXpoa0hQUXhDUHRZSTdUL3Y3dGJLNHFCNXJoWkYxNkNVWEdHdzJHNnYvMEtjNEp5ZUdib1E4RkJtbndFWHl3eVZxNUtrKzhoaXN2bkZpYUdtdEhnYjE1bTI5Vm0vZ0dhdEV5cU1ZdWxKaDlhNHZGOVFNMlF1QUZsYUpybWdac3RkdUwvS0ZQVU1XSjJzdFJzbVo5Mkt0aGJIMmJyVVdxNFhWWCtsdTJ3cktvK1NKbmNEZ2o5dGovVGtBeDgwRVlRNEtBQUE9
kind: Secret
metadata:
  annotations:
    helmward.io/cause: Recovery
    helmward.io/failure: 'applying ConfigMap stored-1-recovery/faulted: Internal error
      occurred: failed calling webhook "broken.example.com": failed to call webhook:
      an error on the server ("out of order") has prevented the request from succeeding'
    helmward.io/message: revision 10 was cut short
    helmward.io/source-revision: 1.0.0
  labels:
    createdAt: "1798276863"
    helmward.io/attempt: "1"
    helmward.io/chart-digest: sha256-6koce3ezipf7htit4auknn2dh7d2d43skhu6w7zioahb6vzdhr3q
    helmward.io/chart-name: recovery
    helmward.io/chart-version: 1.0.0
    helmward.io/faults: "9"
    helmward.io/goal: jrcuxv7diogbxjyyz6j3o2pqrco4qsogp7c6qtmejksxyrsnc7da
    helmward.io/outcome: faulted.11
    helmward.io/owner: v6zwkp3dknykagstt5ys4wq7eitutrkkjv47khrjmrz7dhrigd6q
    helmward.io/revision: "11"
    helmward.io/spec-hash: v1-7ltmjuihazb365zv2gyu4ao22xa4liwiij3e4gzmsom6dnsojyyq
    modifiedAt: "1798276863"
    name: faulted
    owner: helm
    status: failed
    version: "11"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:release: {}
      f:metadata:
        f:annotations:
          .: {}
          f:helmward.io/cause: {}
          f:helmward.io/failure: {}
          f:helmward.io/message: {}
          f:helmward.io/source-revision: {}
        f:labels:
          .: {}
          f:createdAt: {}
          f:helmward.io/attempt: {}
          f:helmward.io/chart-digest: {}
          f:helmward.io/chart-name: {}
          f:helmward.io/chart-version: {}
          f:helmward.io/faults: {}
          f:helmward.io/goal: {}
          f:helmward.io/outcome: {}
          f:helmward.io/owner: {}
          f:helmward.io/revision: {}
          f:helmward.io/spec-hash: {}
          f:modifiedAt: {}
          f:name: {}
          f:owner: {}
          f:status: {}
          f:version: {}
      f:type: {}
    manager: helmward
    operation: Update
    time: "2026-12-26T09:21:03Z"
  name: sh.helm.release.v1.faulted.v11
  namespace: stored-1-recovery
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUpib2dBLzVTVlVYT2JPQlNGLzR1Zk83c2doNlJrcGcrQkJpSEh3V3M3bHBCMjlrRkNqc0NXREJzREJqcjk3enNpYVd1M21kbmROMHVqeTVXK2U4N3hsMG1XODVkNmN2dGxVbTlOcFhtOVBVNXUvL3d5T1hDem5keisyUHc5S3cvUGhUSzgrcTNuUms4K1RDU3YrZVIyUXRPZ3dnYjNHZEN0MkpWSzd1NGZPTkFOKzF5cUpmQWJadlRoaVVTbjBMaGF3bWhQMDFXK1VLVkMwTXNGMlZ5anVMNUJvYmRtcE5NMFRmUjhQKzZyNTlSNVlEQnk2RlA1Z01JQXNIUTJjT0kzaXlLNDJmWjN6UkxrZVhaWU50OTdGOEZIRkVldW1LNDBpbDAvTE82VUlIaklRSFJnVDZYYVRvOXFybGt1WXF5ejNxdFptZ3lVU0kzaWs4cFMzRXI0MnRQMm9xUnpXZnI0N1c3a2JhMmV3OEFSVGpVSWNHVi9kNUw0RGxzSC92T3kvRFQ1K3VFZGF0dXVmdUhIbjVDRmgvcG12ZzRxVnR3MTJFUkhTZkF3TjhtUkVsMi9YdDJwNTh0eWh5SlpTYWlVTUI4VkJYNGo0MWtyWUtlekluQkVIeFNjZUhzRXRUTVBneHpCdDNxb0J3UTlMUTN1VVR6VGxLeTh1YXJ5REdweWhoQThMcXNYVzc4b2d1VzRueVlPSTU2RGpYK1V4TlZMME9XY09BK0NZSWVTVlM3aHZjWFJVT0xxYnlQWUdIeGtKQnJZMmx2WWZYdjM1MlUxWkJEdjdCbEtrcDNGL0VUOC9ZZ3pxdGVNUkhzOG5WVVM0aitFU1hTNlBxbk00RUZNY1U4QkhteGRabkJubWNoNEhNRWdvZC9iVVMyS3UrNkphTjlLWXpzOTFnamlob1VXZjNXejdSMGxnWFo0ZU1HMGxjUnpHRmtoQWZ5WEM3YjNPS2RBcWV5QUd3UjlnK0pWeWROSHhhSGY4ajZ3N3dJc2ZWUUNlQnBCdDgzTTVrTE8vOEwwc3dDZTRVUW1OTDI3WUdobHlRQnVXRHJMSmNTTGM1NzJmdk5scVJEc2NtcndNUnRLdFFWNUs4RHhUWXBYNmpsOWxUWWxYaU9tZGk2NkZZZVJVOGxJVjg4UFNUbC9yK1pWYzFxWXBmck9MMzdWMTVrdHh2bXkrN0YrUERkZk8zVm9vaFBIVEdlSHBCTGc2aHJGdEF0TlhRbXp2RWIzU1NzTXE1amo1dGxkVmJOMGxaL1o5bHd2KzdtZWFRRnhub0ZOODJTaWVyVE8yaTN0YlA3M204N3Q5eU1xMUhZNjA5TG84Nmk0NkxzeEdQQjBmTWN2My9odm1xcGF1ditKVC9HbzhIZ3VhRVFmTkFMWUNGcTFLSjY1b2dncUdaNFVYUWNQQWlERmlMZlArbURLb2RYZHZaSVFEeklNQnBycUFjVkorNDZ1Q3BxdWRqejB6ejFydi9XTHJvUmwraFoxcy9janRSNzFmYklhaXhwaGZJZW1xMG9BYi9RZGgvZ28xdDdBUTMrY3lSdS81aklpWFQ4OEpDZEdIc2VlRXVJNmcxMHU0V1pjb3pCNDliK04rSEJjOXl4TkhKck9uQTMwajV3azNxSUlGaXhsT3Z0eFppZUE1MUNpclMrR1JSR0lMUmovQnE0UnJGcGFuQlFuYnM2QVhlTXJTdHlUZ0p1R0U4OUdkY1ZDLzI4QlpuNzZsZ09Xc2ZWU3FENTltbno5NjhNL0FBQUEvLzk4a2srUDB6QVF4Yi9LNkhFQktjMG1YYnFsdm5MaXdBbkVZV1VKemRxVGJsUm5IR3duVUZYNTdramJQd3RDNHVpbjUvbjNmaGlrc09mQ01DY29Ed0tESkM3T2tvNm9NRXZLZlZRWXRIVlRONmpBWS8vdEpzNXJMQlZDZEFjWW5VS29NSE9ZSk1PY01Fak92QmNZZU9sNENnWExVbDFiZER5RkloNFZldTBpekFsZG4zTDU3bVVNOFNnZUJ1dG0vYkJxMTZ2MXc5ZG1aNXIzcG1ucVRiUGR0VTI3M2oyaVF1RC9mdmhnMmszZGJMYWJacnU5djM5RUJTOUJpbmdZdkR5eVMvMVl6b3Z3T0laanIzdjZHTFhyOTU5NXBGeGlFcjlxVjlkejNGMkdOdlJKaXlUbFFKSlNUQlNkbTFJU2I2ampQb2dueHlIMHVxZWY4dlFjNDRFc25sSThpTmJ5aTRjeFNPM2lZSEd6bDBpT1E3amFEYkZlS3l1Vlo2RXNhWlpFYnkzaVZDaDJGSk9YWlBHT25qblRtR1FXTGVKZnZFbCtUSklMZFNrT2xDZm5SSHl2ZTFUSWhjdVVZZEJ4SDhSanFlQmV0djA3clN3dXFzZFNZV0R0TzhrRkJxdlZ5dW9iK2hLbjVNVFFsWkM3SXNNWXVFaStPNWNhZUt5UFBBU3JyNXdZbWx1cmgxNjllVDJ2MVN0NHhpcVI4aUNHTGxSWXZlbnpHVFZEOWd5Z2hWV2lDMXFHN0dYYXMzeG16NURGeVZxTFFYTG12VmhyWWF5OVdhM0ZZbUgxVDdwM0ZaUUh5U003Z2NFLzBXUDVQUURJZjc2K0RRb0FBQT09
kind: Secret
metadata:
  annotations:
    helmward.io/cause: Recovery
    helmward.io/failure: 'applying ConfigMap stored-1-recovery/faulted: Internal error
      occurred: failed calling webhook "broken.example.com": failed to call webhook:
      an error on the server ("out of order") has prevented the request from succeeding'
    helmward.io/message: revision 8 was cut short
    helmward.io/source-revision: 1.0.0
  labels:
    createdAt: "1798276095"
    helmward.io/attempt: "1"
    helmward.io/chart-digest: sha256-6koce3ezipf7htit4auknn2dh7d2d43skhu6w7zioahb6vzdhr3q
    helmward.io/chart-name: recovery
    helmward.io/chart-version: 1.0.0
    helmward.io/faults: "7"
    helmward.io/goal: jrcuxv7diogbxjyyz6j3o2pqrco4qsogp7c6qtmejksxyrsnc7da
    helmward.io/outcome: faulted.9
    helmward.io/owner: v6zwkp3dknykagstt5ys4wq7eitutrkkjv47khrjmrz7dhrigd6q
    helmward.io/revision: "9"
    helmward.io/spec-hash: v1-7ltmjuihazb365zv2gyu4ao22xa4liwiij3e4gzmsom6dnsojyyq
    modifiedAt: "1798276095"
    name: faulted
    owner: helm
    status: failed
    version: "9"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:release: {}
      f:metadata:
        f:annotations:
          .: {}
          f:helmward.io/cause: {}
          f:helmward.io/failure: {}
          f:helmward.io/message: {}
          f:helmward.io/source-revision: {}
        f:labels:
          .: {}
          f:createdAt: {}
          f:helmward.io/attempt: {}
          f:helmward.io/chart-digest: {}
          f:helmward.io/chart-name: {}
          f:helmward.io/chart-version: {}
          f:helmward.io/faults: {}
          f:helmward.io/goal: {}
          f:helmward.io/outcome: {}
          f:helmward.io/owner: {}
          f:helmward.io/revision: {}
          f:helmward.io/spec-hash: {}
          f:modifiedAt: {}
          f:name: {}
          f:owner: {}
          f:status: {}
          f:version: {}
      f:type: {}
    manager: helmward
    operation: Update
    time: "2026-12-26T09:08:15Z"
  name: sh.helm.release.v1.faulted.v9
  namespace: stored-1-recovery
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUpib2dBLzVTVlVYT2JPQlNGLzR1Zk83c2doNlJrcGcrQkJpSEh3V3M3bHBCMjlrRkNqc0NXREJzREJqcjk3enNpYVd1M21kbmROMHVqeTVXK2U4N3hsMG1XODVkNmN2dGxVbTlOcFhtOVBVNXUvL3d5T1hDem5keisyUHc5S3cvUGhUSzgrcTNuUms4K1RDU3YrZVIyUXRPZ3dnYjNHZEN0MkpWSzd1NGZPTkFOKzF5cUpmQWJadlRoaVVTbjBMaGF3bWhQMDFXK1VLVkMwTXNGMlZ5anVMNUJvYmRtcE5NMFRmUjhQKzZyNTlSNVlEQnk2RlA1Z01JQXNIUTJjT0kzaXlLNDJmWjN6UkxrZVhaWU50OTdGOEZIRkVldW1LNDBpbDAvTE82VUlIaklRSFJnVDZYYVRvOXFybGt1WXF5ejNxdFptZ3lVU0kzaWs4cFMzRXI0MnRQMm9xUnpXZnI0N1c3a2JhMmV3OEFSVGpVSWNHVi9kNUw0RGxzSC92T3kvRFQ1K3VFZGF0dXVmdUhIbjVDRmgvcG12ZzRxVnR3MTJFUkhTZkF3TjhtUkVsMi9YdDJwNTh0eWh5SlpTYWlVTUI4VkJYNGo0MWtyWUtlekluQkVIeFNjZUhzRXRUTVBneHpCdDNxb0J3UTlMUTN1VVR6VGxLeTh1YXJ5REdweWhoQThMcXNYVzc4b2d1VzRueVlPSTU2RGpYK1V4TlZMME9XY09BK0NZSWVTVlM3aHZjWFJVT0xxYnlQWUdIeGtKQnJZMmx2WWZYdjM1MlUxWkJEdjdCbEtrcDNGL0VUOC9ZZ3pxdGVNUkhzOG5WVVM0aitFU1hTNlBxbk00RUZNY1U4QkhteGRabkJubWNoNEhNRWdvZC9iVVMyS3UrNkphTjlLWXpzOTFnamlob1VXZjNXejdSMGxnWFo0ZU1HMGxjUnpHRmtoQWZ5WEM3YjNPS2RBcWV5QUd3UjlnK0pWeWROSHhhSGY4ajZ3N3dJc2ZWUUNlQnBCdDgzTTVrTE8vOEwwc3dDZTRVUW1OTDI3WUdobHlRQnVXRHJMSmNTTGM1NzJmdk5scVJEc2NtcndNUnRLdFFWNUs4RHhUWXBYNmpsOWxUWWxYaU9tZGk2NkZZZVJVOGxJVjg4UFNUbC9yK1pWYzFxWXBmck9MMzdWMTVrdHh2bXkrN0YrUERkZk8zVm9vaFBIVEdlSHBCTGc2aHJGdEF0TlhRbXp2RWIzU1NzTXE1amo1dGxkVmJOMGxaL1o5bHd2KzdtZWFRRnhub0ZOODJTaWVyVE8yaTN0YlA3M204N3Q5eU1xMUhZNjA5TG84Nmk0NkxzeEdQQjBmTWN2My9odm1xcGF1ditKVC9HbzhIZ3VhRVFmTkFMWUNGcTFLSjY1b2dncUdaNFVYUWNQQWlERmlMZlArbURLb2RYZHZaSVFEeklNQnBycUFjVkorNDZ1Q3BxdWRqejB6ejFydi9XTHJvUmwraFoxcy9janRSNzFmYklhaXhwaGZJZW1xMG9BYi9RZGgvZ28xdDdBUTMrY3lSdS81aklpWFQ4OEpDZEdIc2VlRXVJNmcxMHU0V1pjb3pCNDliK04rSEJjOXl4TkhKck9uQTMwajV3azNxSUlGaXhsT3Z0eFppZUE1MUNpclMrR1JSR0lMUmovQnE0UnJGcGFuQlFuYnM2QVhlTXJTdHlUZ0p1R0U4OUdkY1ZDLzI4QlpuNzZsZ09Xc2ZWU3FENTltbno5NjhNL0FBQUEvLytzbFVGdjR6WVFoZi9LNE8yVmNpVEg2MFM4OWxJRWFGRmdpeFpJR0FTME5MWVlTNlJBVXVvYWd2NTdBU3RTSEtEZWRoZTlqb2J3elB2ZUc2UGhxRXNkTmVRQXF4dUdoT2ZDOWV4UEVPalpCK01zSkxKVnVrb2hvRnZ6eDFMczF4Z0ZhbGNjSVcxWDF3SzlyanNPa0FNYURrRWZHQklsNzNWWFI0eWptSCtpY3U3SUpRU00zVHZJQVh2alEzd3B1YTNkaVV0SXJOUDFOc25XeVhyN2U1ckw5RloremxmMzIreHVtMjNXZDQ4UXFQVjNQaWk1NXNnbEpDQlFjaWk4YWVPMFIxRnBIMm5lbStaZFE5U3hDNUJZNWhvRkNtZjM1Z0E1NE5YdGZuYnVDSW5XaFpnWUc2S3VhOUc2RUpPdVBYaGRNZ1NzYnJpYyt6eS90M2xldWthQlJsdXo1eEFoa1NTSnNwL29pK3Q4d1pKbUhEZVJtN2JXa2NQTk5FT2oyOVZKTjdXeTcxQWs5Wm15UjJOTFNUODV1emVIWDNTcjdFeFpLa3RrZGNPU0pnVEtMdVYrd2lwSlRiQVZsQ1Y2d3loSnpSeW4rZ1Jha3NLZ2xKcTFVRXBCS3FXdUs2S1VnbEJLb2VFUTlJR1hGMjh1V2I0dnVpMGRWOVJUU21GVVVCWUNsWFBIQVBrMG5HVmZqSlpVemgwaGNEUzJoTVFpREFSYUhhc0x6MStJekYrajErR3NNRDd3K1hHMXozTW9TNlN0ZFZGSDQyeVFORlJjTjZ0UTNWVE9IU1dwYXpaUkdOOXcwZUM1TndzdGhSRUMzTE9OQWZMcFVpZ0lYQnJ0K1MwM3ZyT1FBMExVUG5MNW91TzF4TjNmNXVrNno3TkhDQlN1YVd2K2RuKyt1VnQvWG0vdkh5SFFWam93Skw1MFJjRmNUdkdaVXZqU3V0b1VoZ1BrRTNhOGQ1N1AyaVNGNTdNc2VCN0ZjcEQrRWVLRDIvMFl2ay8wcDRrVldVZldsVXpSa2U4c21TaEkwNFBiRWRzeTBGOFZXOUlVT1VRSytoUW91TlhIbk8xMExLcWI5N1E5dU4wM2NuYmU3aitRdnhvYmpNcUdsZ3VwTE5GOENjNjVKVnJxUkVTZXoxUi9jN1VwVHBKKzVaNzkvSzF3Tm1wajJRZEpUOE4wQjE3ZFRwQnA5SUVsOFZmZHREV3ZqTzExYmNxYlY3Y2JuejlhNjJKQWlDbm04NjM3WG5QbFdYcWJwOWxkL3UvbTJzZzBYV1hwTnQva20rMzJmekRYODhWL1d6WWQ2ZERxZ2lFUm92TmNKbG5pdVhBOSt4UEd2d2NBcElQUjVBc09BQUE9
kind: Secret
metadata:
  annotations:
    helmward.io/cause: Install
    helmward.io/message: chart recovery 1.0.0
    helmward.io/source-revision: 1.0.0
  labels:
    createdAt: "1798275839"
    helmward.io/applied: "1"
    helmward.io/attempt: "1"
    helmward.io/chart-digest: sha256-6koce3ezipf7htit4auknn2dh7d2d43skhu6w7zioahb6vzdhr3q
    helmward.io/chart-name: recovery
    helmward.io/chart-version: 1.0.0
    helmward.io/goal: 4otmhseolinocnp7n46onwf465j2pfqzpfhjn3uqmknljflew4ta
    helmward.io/owner: onmbkaslny72ogenjyja5dr3qjbclvja22q6d6wyxrkgxoeubxlq
    helmward.io/revision: "1"
    helmward.io/spec-hash: v1-2asmuf6tu25qkdobwf6snoowrhfw5pbo5mwpqpv56h3gjz2qfi5a
    modifiedAt: "1798275840"
    name: hooked
    owner: helm
    status: deployed
    version: "1"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:release: {}
      f:metadata:
        f:annotations:
          .: {}
          f:helmward.io/cause: {}
          f:helmward.io/message: {}
          f:helmward.io/source-revision: {}
        f:labels:
          .: {}
          f:createdAt: {}
          f:helmward.io/applied: {}
          f:helmward.io/attempt: {}
          f:helmward.io/chart-digest: {}
          f:helmward.io/chart-name: {}
          f:helmward.io/chart-version: {}
          f:helmward.io/goal: {}
          f:helmward.io/owner: {}
          f:helmward.io/revision: {}
          f:helmward.io/spec-hash: {}
          f:modifiedAt: {}
          f:name: {}
          f:owner: {}
          f:status: {}
          f:version: {}
      f:type: {}
    manager: helmward
    operation: Update
    time: "2026-12-26T09:04:00Z"
  name: sh.helm.release.v1.hooked.v1
  namespace: stored-1-recovery
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUpib2dBLzVTVlVYT2JPQlNGLzR1Zk83c2doNlJrcGcrQkJpSEh3V3M3bHBCMjlrRkNqc0NXREJzREJqcjk3enNpYVd1M21kbmROMHVqeTVXK2U4N3hsMG1XODVkNmN2dGxVbTlOcFhtOVBVNXUvL3d5T1hDem5keisyUHc5S3cvUGhUSzgrcTNuUms4K1RDU3YrZVIyUXRPZ3dnYjNHZEN0MkpWSzd1NGZPTkFOKzF5cUpmQWJadlRoaVVTbjBMaGF3bWhQMDFXK1VLVkMwTXNGMlZ5anVMNUJvYmRtcE5NMFRmUjhQKzZyNTlSNVlEQnk2RlA1Z01JQXNIUTJjT0kzaXlLNDJmWjN6UkxrZVhaWU50OTdGOEZIRkVldW1LNDBpbDAvTE82VUlIaklRSFJnVDZYYVRvOXFybGt1WXF5ejNxdFptZ3lVU0kzaWs4cFMzRXI0MnRQMm9xUnpXZnI0N1c3a2JhMmV3OEFSVGpVSWNHVi9kNUw0RGxzSC92T3kvRFQ1K3VFZGF0dXVmdUhIbjVDRmgvcG12ZzRxVnR3MTJFUkhTZkF3TjhtUkVsMi9YdDJwNTh0eWh5SlpTYWlVTUI4VkJYNGo0MWtyWUtlekluQkVIeFNjZUhzRXRUTVBneHpCdDNxb0J3UTlMUTN1VVR6VGxLeTh1YXJ5REdweWhoQThMcXNYVzc4b2d1VzRueVlPSTU2RGpYK1V4TlZMME9XY09BK0NZSWVTVlM3aHZjWFJVT0xxYnlQWUdIeGtKQnJZMmx2WWZYdjM1MlUxWkJEdjdCbEtrcDNGL0VUOC9ZZ3pxdGVNUkhzOG5WVVM0aitFU1hTNlBxbk00RUZNY1U4QkhteGRabkJubWNoNEhNRWdvZC9iVVMyS3UrNkphTjlLWXpzOTFnamlob1VXZjNXejdSMGxnWFo0ZU1HMGxjUnpHRmtoQWZ5WEM3YjNPS2RBcWV5QUd3UjlnK0pWeWROSHhhSGY4ajZ3N3dJc2ZWUUNlQnBCdDgzTTVrTE8vOEwwc3dDZTRVUW1OTDI3WUdobHlRQnVXRHJMSmNTTGM1NzJmdk5scVJEc2NtcndNUnRLdFFWNUs4RHhUWXBYNmpsOWxUWWxYaU9tZGk2NkZZZVJVOGxJVjg4UFNUbC9yK1pWYzFxWXBmck9MMzdWMTVrdHh2bXkrN0YrUERkZk8zVm9vaFBIVEdlSHBCTGc2aHJGdEF0TlhRbXp2RWIzU1NzTXE1amo1dGxkVmJOMGxaL1o5bHd2KzdtZWFRRnhub0ZOODJTaWVyVE8yaTN0YlA3M204N3Q5eU1xMUhZNjA5TG84Nmk0NkxzeEdQQjBmTWN2My9odm1xcGF1ditKVC9HbzhIZ3VhRVFmTkFMWUNGcTFLSjY1b2dncUdaNFVYUWNQQWlERmlMZlArbURLb2RYZHZaSVFEeklNQnBycUFjVkorNDZ1Q3BxdWRqejB6ejFydi9XTHJvUmwraFoxcy9janRSNzFmYklhaXhwaGZJZW1xMG9BYi9RZGgvZ28xdDdBUTMrY3lSdS81aklpWFQ4OEpDZEdIc2VlRXVJNmcxMHU0V1pjb3pCNDliK04rSEJjOXl4TkhKck9uQTMwajV3azNxSUlGaXhsT3Z0eFppZUE1MUNpclMrR1JSR0lMUmovQnE0UnJGcGFuQlFuYnM2QVhlTXJTdHlUZ0p1R0U4OUdkY1ZDLzI4QlpuNzZsZ09Xc2ZWU3FENTltbno5NjhNL0FBQUEvLytjbGQ5dUd6Y1R4VjlsTUxuNVBvQXJTN0ppMmJ4TkN3UUdFaFJOMFFJMkRXTzBPOUxTNHM0c1NPNDJnckR2WGtEL25TSnAzZHZoa2NpWjN6bXoySENtaWpLaDNhSlF3Mmd4Y3FrOXh3MGE3RGttcjRJV0o2UHhhSXdHcWZXL240cjlGQWVEUWNzMVd1bENNTmhUNkRpaDNXTERLZEdLMFdMRlMrcEN4bUV3eHlzQ1UrOWxoUWE5TEJYdEZwYytwdnhjY1J0MHd4VmFuSTZuTjhWa1dreHZmaHZmMmVuRWptZWp5ZTNkOVBiOTdPYnVBUTBHZXVNUEtnNmN2L3Zmcy9meitYZzJ2NzUrUUlNVnB6TDZOdS9iL0lrRFo2OENYcUNOdW9xY0V2eFBJeVFmV0hMWXdKSjg0T3IvYURCbHlsMUNpNTE0U1psQzhMTEN3V0Nwc3ZRcnRGc3N0WlBNMVVmVk5WcHNJeGNWQjg2TUJsOTA4VkYxalJaYlRmbFlId3cySkg3SkthUEZvaWljdklNdjJzV1NMUnhwWFdWdTJrQ1owOVgrcW9iYTBZYWE0T1RNekVJL2NiTDJVbG40b0xMMHEwL1VPam1hd0RvQkVHcll3b0dRazFPOTMyTzM0UFptY09nRTRJRFpnanR5M3RmM1JyRGdjT3VjdSt6Wk9ZZldPWWR0NUVPSHpqazB6cmxqLzJlSnBsenN1WjAwRGFkRUt6NXBEdlp5enVIZzBBa2FyRlhYQ2UzakZ0ZGVLclI0NmhVTnRwVHJDNWRmekkyLzVraHBOelI4TmZKMzhET1ZOY1JPUUplUWE1K2dWbDFEWU9vNWdRcERvNUhoZzhyU3J6NVJPM3JyMEZjc0hDbno1OTN3ejVNcG5BQUVXbkJJRnJhMTZ2cnlkSEFDUUNLYUtYdVZuWVJETTByMTFkK2thSkI3bHB6UVB1TDVBbnd5R0NqbDU5Z0oyaTJtVERGejlVejVPeG1jdlovUDcyNG5ON2NQYUxEVXBnMzhZLzNOZkQ2Wno2NW5EMml3clNreFd2elNsU1Z6eFJVT3gxdyt0eHA4NlRtaGZjUUZMelZ5VWF1dWl6THlyanQ4R3N4cFJ4MFd5RTZCNW9qNVhoZi9GZkFmUHRjZ0NxSVZROVlkYTU4TkVOenJBbGlxQkgvV0xFQ1FPV1ZJdEVtUTlCdk9DOHBsZlhXTzJMMHVmaFN1M2V2L0NlSHJFT0RnSkxWY1dpY0F4OFR2NGdsd3FnTUFSTjZSL0VXREx6Y1dQblBQOFhoV3FtVHl3akZaZU53S05XemhSUmNHZkVNcnRzQmZxV2tEajd6MEZIeDE5YUtMNGVtMWY4NVBlcnVCN2liVDhmVjRiNGh2REhSaGtWODdrY1BxL1BjR2VicjRaRTBNQ2pXY1dpb1pMYWFza2F0aVVrUXV0ZWU0d2VHdkFRQzFOTlF0NGcwQUFBPT0=
kind: Secret
metadata:
  annotations:
    helmward.io/cause: Install
    helmward.io/message: chart recovery 1.0.0
    helmward.io/source-revision: 1.0.0
  labels:
    createdAt: "1798276864"
    helmward.io/attempt: "1"
    helmward.io/chart-digest: sha256-6koce3ezipf7htit4auknn2dh7d2d43skhu6w7zioahb6vzdhr3q
    helmward.io/chart-name: recovery
    helmward.io/chart-version: 1.0.0
    helmward.io/goal: uds3lizklyvpga2u5picuddpurddypysibjnwzsz5ncdv5f2djqa
    helmward.io/owner: iasuqjmoycpkzhzj2ce3hgwbptw75ohwiayp5w5nh7fkiwihmfxa
    helmward.io/revision: "1"
    helmward.io/spec-hash: v1-akgb3e62outm4327vq66lyjyih2nknwocnv3pwovb4gv2yirjbtq
    modifiedAt: "1798276864"
    name: leaving
    owner: helm
    status: uninstalling
    version: "1"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:release: {}
      f:metadata:
        f:annotations:
          .: {}
          f:helmward.io/cause: {}
          f:helmward.io/message: {}
          f:helmward.io/source-revision: {}
        f:labels:
          .: {}
          f:createdAt: {}
          f:helmward.io/attempt: {}
          f:helmward.io/chart-digest: {}
          f:helmward.io/chart-name: {}
          f:helmward.io/chart-version: {}
          f:helmward.io/goal: {}
          f:helmward.io/owner: {}
          f:helmward.io/revision: {}
          f:helmward.io/spec-hash: {}
          f:modifiedAt: {}
          f:name: {}
          f:owner: {}
          f:status: {}
          f:version: {}
      f:type: {}
    manager: helmward
    operation: Update
    time: "2026-12-26T09:21:04Z"
  name: sh.helm.release.v1.leaving.v1
  namespace: stored-1-recovery
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUpib2dBLzVTVlVYT2JPQlNGLzR1Zk83c2doNlJrcGcrQkJpSEh3V3M3bHBCMjlrRkNqc0NXREJzREJqcjk3enNpYVd1M21kbmROMHVqeTVXK2U4N3hsMG1XODVkNmN2dGxVbTlOcFhtOVBVNXUvL3d5T1hDem5keisyUHc5S3cvUGhUSzgrcTNuUms4K1RDU3YrZVIyUXRPZ3dnYjNHZEN0MkpWSzd1NGZPTkFOKzF5cUpmQWJadlRoaVVTbjBMaGF3bWhQMDFXK1VLVkMwTXNGMlZ5anVMNUJvYmRtcE5NMFRmUjhQKzZyNTlSNVlEQnk2RlA1Z01JQXNIUTJjT0kzaXlLNDJmWjN6UkxrZVhaWU50OTdGOEZIRkVldW1LNDBpbDAvTE82VUlIaklRSFJnVDZYYVRvOXFybGt1WXF5ejNxdFptZ3lVU0kzaWs4cFMzRXI0MnRQMm9xUnpXZnI0N1c3a2JhMmV3OEFSVGpVSWNHVi9kNUw0RGxzSC92T3kvRFQ1K3VFZGF0dXVmdUhIbjVDRmgvcG12ZzRxVnR3MTJFUkhTZkF3TjhtUkVsMi9YdDJwNTh0eWh5SlpTYWlVTUI4VkJYNGo0MWtyWUtlekluQkVIeFNjZUhzRXRUTVBneHpCdDNxb0J3UTlMUTN1VVR6VGxLeTh1YXJ5REdweWhoQThMcXNYVzc4b2d1VzRueVlPSTU2RGpYK1V4TlZMME9XY09BK0NZSWVTVlM3aHZjWFJVT0xxYnlQWUdIeGtKQnJZMmx2WWZYdjM1MlUxWkJEdjdCbEtrcDNGL0VUOC9ZZ3pxdGVNUkhzOG5WVVM0aitFU1hTNlBxbk00RUZNY1U4QkhteGRabkJubWNoNEhNRWdvZC9iVVMyS3UrNkphTjlLWXpzOTFnamlob1VXZjNXejdSMGxnWFo0ZU1HMGxjUnpHRmtoQWZ5WEM3YjNPS2RBcWV5QUd3UjlnK0pWeWROSHhhSGY4ajZ3N3dJc2ZWUUNlQnBCdDgzTTVrTE8vOEwwc3dDZTRVUW1OTDI3WUdobHlRQnVXRHJMSmNTTGM1NzJmdk5scVJEc2NtcndNUnRLdFFWNUs4RHhUWXBYNmpsOWxUWWxYaU9tZGk2NkZZZVJVOGxJVjg4UFNUbC9yK1pWYzFxWXBmck9MMzdWMTVrdHh2bXkrN0YrUERkZk8zVm9vaFBIVEdlSHBCTGc2aHJGdEF0TlhRbXp2RWIzU1NzTXE1amo1dGxkVmJOMGxaL1o5bHd2KzdtZWFRRnhub0ZOODJTaWVyVE8yaTN0YlA3M204N3Q5eU1xMUhZNjA5TG84Nmk0NkxzeEdQQjBmTWN2My9odm1xcGF1ditKVC9HbzhIZ3VhRVFmTkFMWUNGcTFLSjY1b2dncUdaNFVYUWNQQWlERmlMZlArbURLb2RYZHZaSVFEeklNQnBycUFjVkorNDZ1Q3BxdWRqejB6ejFydi9XTHJvUmwraFoxcy9janRSNzFmYklhaXhwaGZJZW1xMG9BYi9RZGgvZ28xdDdBUTMrY3lSdS81aklpWFQ4OEpDZEdIc2VlRXVJNmcxMHU0V1pjb3pCNDliK04rSEJjOXl4TkhKck9uQTMwajV3azNxSUlGaXhsT3Z0eFppZUE1MUNpclMrR1JSR0lMUmovQnE0UnJGcGFuQlFuYnM2QVhlTXJTdHlUZ0p1R0U4OUdkY1ZDLzI4QlpuNzZsZ09Xc2ZWU3FENTltbno5NjhNL0FBQUEvLytVa2MxcTNUQVFoVjlGbkc3bEc5dHBURFBicnJ0cTZhSU1sTUVhMzVyb3gwaXk0WEx4dXhmcU9pbmRaWHVrbWVGOEg0SldjVklGZEVlVW9DQmtIZE9tK1FhTFRYT1pVd1NodTdTWEZoYXl6TjlmdzYzSGJ1SFQrQUtLcS9jV20vaFZDK2lPb0tYSVZVRndPc25xSy9iZC9uZENIU3ptT0NYUUhkT2NTLzNwZFBIcHBnNkV2dTJIcHV1YmZ2aldQbFA3U0UvRFpYajZPUFRQajUrNkg3RHc4czRCcDE2ck9oQmc0YlNNZVY3cVVXWDhKYm1hczdvNTY1WXFkUzBnbEhYUlhOU3B3MjRSSk02VGxncEMwelFjUDVpdmFjMmpram5oUFZRTmk1ZXE1V0ZNY1pxdlFaYkxUWUxuK0lhUXpOWnhmSm1qSS9QNXo2OHZzbkE4blJCSFk2S0V0N1hxT0w2K2JJY0hNbnpZWVhBMDVpOTNNbnlDUC9MRERCbkduWmtSdEJTNUtqT0RtUG1VeE16WUdSei9sZDlaUkFsYUZoa1ZoRkpUVnRkMFRkWXhiWnB2Mkg4UEFGdkthZVVzQ1FBQQ==
kind: Secret
metadata:
  annotations:
    helmward.io/cause: Install
    helmward.io/message: chart recovery 1.0.0
    helmward.io/source-revision: 1.0.0
  labels:
    createdAt: "1798275836"
    helmward.io/attempt: "1"
    helmward.io/chart-digest: sha256-6koce3ezipf7htit4auknn2dh7d2d43skhu6w7zioahb6vzdhr3q
    helmward.io/chart-name: recovery
    helmward.io/chart-version: 1.0.0
    helmward.io/goal: csajdhyx232u4mwcd3yw2a32x7jubofmrxeaoiebjamekezkn7ca
    helmward.io/owner: 5alpkj7wr54n5mwovgpitij2ignmcocqsasuqr5ucnlggoczi6la
    helmward.io/revision: "1"
    helmward.io/spec-hash: v1-o72gncotzodjt6gdvcfsxdchvszoijzd5cdsgcqywurhgp6benfa
    modifiedAt: "1798275839"
    name: recovered
    owner: helm
    status: superseded
    version: "1"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:release: {}
      f:metadata:
        f:annotations:
          .: {}
          f:helmward.io/cause: {}
          f:helmward.io/message: {}
          f:helmward.io/source-revision: {}
        f:labels:
          .: {}
          f:createdAt: {}
          f:helmward.io/attempt: {}
          f:helmward.io/chart-digest: {}
          f:helmward.io/chart-name: {}
          f:helmward.io/chart-version: {}
          f:helmward.io/goal: {}
          f:helmward.io/owner: {}
          f:helmward.io/revision: {}
          f:helmward.io/spec-hash: {}
          f:modifiedAt: {}
          f:name: {}
          f:owner: {}
          f:status: {}
          f:version: {}
      f:type: {}
    manager: helmward
    operation: Update
    time: "2026-12-26T09:03:59Z"
  name: sh.helm.release.v1.recovered.v1
  namespace: stored-1-recovery
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUpib2dBLzVTVlVYT2JPQlNGLzR1Zk83c2doNlJrcGcrQkJpSEh3V3M3bHBCMjlrRkNqc0NXREJzREJqcjk3enNpYVd1M21kbmROMHVqeTVXK2U4N3hsMG1XODVkNmN2dGxVbTlOcFhtOVBVNXUvL3d5T1hDem5keisyUHc5S3cvUGhUSzgrcTNuUms4K1RDU3YrZVIyUXRPZ3dnYjNHZEN0MkpWSzd1NGZPTkFOKzF5cUpmQWJadlRoaVVTbjBMaGF3bWhQMDFXK1VLVkMwTXNGMlZ5anVMNUJvYmRtcE5NMFRmUjhQKzZyNTlSNVlEQnk2RlA1Z01JQXNIUTJjT0kzaXlLNDJmWjN6UkxrZVhaWU50OTdGOEZIRkVldW1LNDBpbDAvTE82VUlIaklRSFJnVDZYYVRvOXFybGt1WXF5ejNxdFptZ3lVU0kzaWs4cFMzRXI0MnRQMm9xUnpXZnI0N1c3a2JhMmV3OEFSVGpVSWNHVi9kNUw0RGxzSC92T3kvRFQ1K3VFZGF0dXVmdUhIbjVDRmgvcG12ZzRxVnR3MTJFUkhTZkF3TjhtUkVsMi9YdDJwNTh0eWh5SlpTYWlVTUI4VkJYNGo0MWtyWUtlekluQkVIeFNjZUhzRXRUTVBneHpCdDNxb0J3UTlMUTN1VVR6VGxLeTh1YXJ5REdweWhoQThMcXNYVzc4b2d1VzRueVlPSTU2RGpYK1V4TlZMME9XY09BK0NZSWVTVlM3aHZjWFJVT0xxYnlQWUdIeGtKQnJZMmx2WWZYdjM1MlUxWkJEdjdCbEtrcDNGL0VUOC9ZZ3pxdGVNUkhzOG5WVVM0aitFU1hTNlBxbk00RUZNY1U4QkhteGRabkJubWNoNEhNRWdvZC9iVVMyS3UrNkphTjlLWXpzOTFnamlob1VXZjNXejdSMGxnWFo0ZU1HMGxjUnpHRmtoQWZ5WEM3YjNPS2RBcWV5QUd3UjlnK0pWeWROSHhhSGY4ajZ3N3dJc2ZWUUNlQnBCdDgzTTVrTE8vOEwwc3dDZTRVUW1OTDI3WUdobHlRQnVXRHJMSmNTTGM1NzJmdk5scVJEc2NtcndNUnRLdFFWNUs4RHhUWXBYNmpsOWxUWWxYaU9tZGk2NkZZZVJVOGxJVjg4UFNUbC9yK1pWYzFxWXBmck9MMzdWMTVrdHh2bXkrN0YrUERkZk8zVm9vaFBIVEdlSHBCTGc2aHJGdEF0TlhRbXp2RWIzU1NzTXE1amo1dGxkVmJOMGxaL1o5bHd2KzdtZWFRRnhub0ZOODJTaWVyVE8yaTN0YlA3M204N3Q5eU1xMUhZNjA5TG84Nmk0NkxzeEdQQjBmTWN2My9odm1xcGF1ditKVC9HbzhIZ3VhRVFmTkFMWUNGcTFLSjY1b2dncUdaNFVYUWNQQWlERmlMZlArbURLb2RYZHZaSVFEeklNQnBycUFjVkorNDZ1Q3BxdWRqejB6ejFydi9XTHJvUmwraFoxcy9janRSNzFmYklhaXhwaGZJZW1xMG9BYi9RZGgvZ28xdDdBUTMrY3lSdS81aklpWFQ4OEpDZEdIc2VlRXVJNmcxMHU0V1pjb3pCNDliK04rSEJjOXl4TkhKck9uQTMwajV3azNxSUlGaXhsT3Z0eFppZUE1MUNpclMrR1JSR0lMUmovQnE0UnJGcGFuQlFuYnM2QVhlTXJTdHlUZ0p1R0U4OUdkY1ZDLzI4QlpuNzZsZ09Xc2ZWU3FENTltbno5NjhNL0FBQUEvLytFa3M5dTJ6d1F4RjlsTWQvbEt5QXB0dHlvQ2E4OTlkQlRpeDRDQXNXR1hEbUNxYVZLVW1vTlErOWVJSTZkL2puMFJpNkhRKzdPRDZNVTlsd1k1Z1RsVVdDUXhNVkYwaEVWRmtsNWlBcURiYk5wTnFqQTAvRGxXbHhhckJWQ2RBY1luVU9vc0hDWUpjT2NNRXJPdkJjWWVPbDVEZ1hyV3YzeGhIaFVHTFNQTUNmMFE4cmxxNWNweEtONEdMU2J0cXUzYmQxMm56ZjNack16dDEzVDNiN3QydnZkM2ZZQkZRTC82OEs3cHIzYjNXMjZidGM5b0lLWElFVThESjQzMmFWaEt1ZFdlSnJDY2RBOXZZL2FEL3VQUEZFdU1ZbXZ0L1ZsSURjdkMvR0dQbWlScEJ4SVVvcUpvbk56U3VJTjlUd0U4ZVE0aEVIMzlGMGVuMkk4a01WamlnZlJSbjd3T0FWcFhCd3RydklTeVhFSUY3a2gxb3V6VW5rU3lwSVdTZlMvUlp3THhaNWk4cElzM3RBVFo1cVNMS0pGL0xNMnliZFpjcUUreFpIeTdKeUlIM1NQQ3Jsd21UTU1laDZDZUt3VjNITy92eWVXeFVYMVdDdU1yRU12dWNDZ3JtdXIvOUduT0NjbmhpNlUzQlFacDhCRjhzM1phdVNwT2ZJWXJMNnlZbWpaV2owTTZzM3JnSzFlNEROV2laVEhWMXZ4VnE4bnl4azRRL2FNb1lWVm9oZkFETm1YLzU3TFp3SU5XWnlzdFJnbFo5Nkx0UmJHMnF2VVdxd1dWbjlsdksyZ1BFcWUyQWtNL29vZjY4OEJBSEx0RVFBVENnQUE=
kind: Secret
metadata:
  annotations:
    helmward.io/cause: SpecChanged
    helmward.io/failure: 'applying ConfigMap stored-1-recovery/recovered: Internal
      error occurred: failed calling webhook "broken.example.com": failed to call
      webhook: an error on the server ("out of order") has prevented the request from
      succeeding'
    helmward.io/message: 'values changed: message'
    helmward.io/source-revision: 1.0.0
  labels:
    createdAt: "1798275837"
    helmward.io/attempt: "1"
    helmward.io/chart-digest: sha256-6koce3ezipf7htit4auknn2dh7d2d43skhu6w7zioahb6vzdhr3q
    helmward.io/chart-name: recovery
    helmward.io/chart-version: 1.0.0
    helmward.io/goal: tuxkrfsr2iwojr2u3g3sb73uj5a2mgnznzvsyu44nfo5ailu3pla
    helmward.io/outcome: faulted.2
    helmward.io/owner: 5alpkj7wr54n5mwovgpitij2ignmcocqsasuqr5ucnlggoczi6la
    helmward.io/revision: "2"
    helmward.io/spec-hash: v1-7ewlsmxgjuasazlcs6qh37qvctmbj2u47ewqa3z72lp7cml2yb5q
    modifiedAt: "1798275837"
    name: recovered
    owner: helm
    status: failed
    version: "2"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:release: {}
      f:metadata:
        f:annotations:
          .: {}
          f:helmward.io/cause: {}
          f:helmward.io/failure: {}
          f:helmward.io/message: {}
          f:helmward.io/source-revision: {}
        f:labels:
          .: {}
          f:createdAt: {}
          f:helmward.io/attempt: {}
          f:helmward.io/chart-digest: {}
          f:helmward.io/chart-name: {}
          f:helmward.io/chart-version: {}
          f:helmward.io/goal: {}
          f:helmward.io/outcome: {}
          f:helmward.io/owner: {}
          f:helmward.io/revision: {}
          f:helmward.io/spec-hash: {}
          f:modifiedAt: {}
          f:name: {}
          f:owner: {}
          f:status: {}
          f:version: {}
      f:type: {}
    manager: helmward
    operation: Update
    time: "2026-12-26T09:03:57Z"
  name: sh.helm.release.v1.recovered.v2
  namespace: stored-1-recovery
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUpib2dBLzVTVlVYT2JPQlNGLzR1Zk83c2doNlJrcGcrQkJpSEh3V3M3bHBCMjlrRkNqc0NXREJzREJqcjk3enNpYVd1M21kbmROMHVqeTVXK2U4N3hsMG1XODVkNmN2dGxVbTlOcFhtOVBVNXUvL3d5T1hDem5keisyUHc5S3cvUGhUSzgrcTNuUms4K1RDU3YrZVIyUXRPZ3dnYjNHZEN0MkpWSzd1NGZPTkFOKzF5cUpmQWJadlRoaVVTbjBMaGF3bWhQMDFXK1VLVkMwTXNGMlZ5anVMNUJvYmRtcE5NMFRmUjhQKzZyNTlSNVlEQnk2RlA1Z01JQXNIUTJjT0kzaXlLNDJmWjN6UkxrZVhaWU50OTdGOEZIRkVldW1LNDBpbDAvTE82VUlIaklRSFJnVDZYYVRvOXFybGt1WXF5ejNxdFptZ3lVU0kzaWs4cFMzRXI0MnRQMm9xUnpXZnI0N1c3a2JhMmV3OEFSVGpVSWNHVi9kNUw0RGxzSC92T3kvRFQ1K3VFZGF0dXVmdUhIbjVDRmgvcG12ZzRxVnR3MTJFUkhTZkF3TjhtUkVsMi9YdDJwNTh0eWh5SlpTYWlVTUI4VkJYNGo0MWtyWUtlekluQkVIeFNjZUhzRXRUTVBneHpCdDNxb0J3UTlMUTN1VVR6VGxLeTh1YXJ5REdweWhoQThMcXNYVzc4b2d1VzRueVlPSTU2RGpYK1V4TlZMME9XY09BK0NZSWVTVlM3aHZjWFJVT0xxYnlQWUdIeGtKQnJZMmx2WWZYdjM1MlUxWkJEdjdCbEtrcDNGL0VUOC9ZZ3pxdGVNUkhzOG5WVVM0aitFU1hTNlBxbk00RUZNY1U4QkhteGRabkJubWNoNEhNRWdvZC9iVVMyS3UrNkphTjlLWXpzOTFnamlob1VXZjNXejdSMGxnWFo0ZU1HMGxjUnpHRmtoQWZ5WEM3YjNPS2RBcWV5QUd3UjlnK0pWeWROSHhhSGY4ajZ3N3dJc2ZWUUNlQnBCdDgzTTVrTE8vOEwwc3dDZTRVUW1OTDI3WUdobHlRQnVXRHJMSmNTTGM1NzJmdk5scVJEc2NtcndNUnRLdFFWNUs4RHhUWXBYNmpsOWxUWWxYaU9tZGk2NkZZZVJVOGxJVjg4UFNUbC9yK1pWYzFxWXBmck9MMzdWMTVrdHh2bXkrN0YrUERkZk8zVm9vaFBIVEdlSHBCTGc2aHJGdEF0TlhRbXp2RWIzU1NzTXE1amo1dGxkVmJOMGxaL1o5bHd2KzdtZWFRRnhub0ZOODJTaWVyVE8yaTN0YlA3M204N3Q5eU1xMUhZNjA5TG84Nmk0NkxzeEdQQjBmTWN2My9odm1xcGF1ditKVC9HbzhIZ3VhRVFmTkFMWUNGcTFLSjY1b2dncUdaNFVYUWNQQWlERmlMZlArbURLb2RYZHZaSVFEeklNQnBycUFjVkorNDZ1Q3BxdWRqejB6ejFydi9XTHJvUmwraFoxcy9janRSNzFmYklhaXhwaGZJZW1xMG9BYi9RZGgvZ28xdDdBUTMrY3lSdS81aklpWFQ4OEpDZEdIc2VlRXVJNmcxMHU0V1pjb3pCNDliK04rSEJjOXl4TkhKck9uQTMwajV3azNxSUlGaXhsT3Z0eFppZUE1MUNpclMrR1JSR0lMUmovQnE0UnJGcGFuQlFuYnM2QVhlTXJTdHlUZ0p1R0U4OUdkY1ZDLzI4QlpuNzZsZ09Xc2ZWU3FENTltbno5NjhNL0FBQUEvLytFa3JGdTNEd1FoRitGbUwrbFpFbG5DLzl0bXpwVmdoVEdBZ0VoclM2RXhhVkFVZ29PQjcxN0FNcytKMmxTY2trT1orWWpnaFEzdXVKQU42Z0xBa0tTSVc2U3JyRFlKR1VmRllTMmJ1b0dGbTd4Mys3RHJjTnVNY2ZoQmFUclBGdHNibDRsZzI0SWtyTzdDQWlqVEc2ZEMvYmQvdldFakxEd09rWFFEWk5QdVh3ZlpabmpWVVlRdXFicnE3YXJ1djVyYzZibVJFOTkzVDg5OXQzNTlILzdESXZaL2V2Q3VXN2EvdkhVbjU5aE1jb3M1Vlg1ZFpHSDVKZHlCRW15K2V5am1zNzhkTmtNYXpINVIwd0ZGcm00c21ZUTdzNTJpeUhxNUM5L3hzd3lSQjJ4V3dTbmZwSmNRS2lxaXZVLzh5V3VhUkF5NzlVK0ZBbkw3SXJraDBNcXVLVyt1akN6ZmhSTVptdFpYN3lPWkQ1Rm5memxzMXRZMzRrUnF6SHF3b2Vzakt6M25lMmdSSVlQZGd4V1k5Nm9rT0UzdjhmNHdFYUdjV05tQk1uWlhZU1pRY3ozbzh6WUdheS9mNHlUaGJvZ2VYR0RnSkJMVERKV2JaVmtpSnVrSy9aZkF3QzNzSWlzU0FrQUFBPT0=
kind: Secret
metadata:
  annotations:
    helmward.io/cause: Recovery
    helmward.io/message: revision 2 was cut short
    helmward.io/source-revision: 1.0.0
  labels:
    createdAt: "1798275839"
    helmward.io/attempt: "1"
    helmward.io/chart-digest: sha256-6koce3ezipf7htit4auknn2dh7d2d43skhu6w7zioahb6vzdhr3q
    helmward.io/chart-name: recovery
    helmward.io/chart-version: 1.0.0
    helmward.io/faults: "1"
    helmward.io/goal: tuxkrfsr2iwojr2u3g3sb73uj5a2mgnznzvsyu44nfo5ailu3pla
    helmward.io/owner: 5alpkj7wr54n5mwovgpitij2ignmcocqsasuqr5ucnlggoczi6la
    helmward.io/revision: "3"
    helmward.io/spec-hash: v1-7ewlsmxgjuasazlcs6qh37qvctmbj2u47ewqa3z72lp7cml2yb5q
    modifiedAt: "1798275839"
    name: recovered
    owner: helm
    status: deployed
    version: "3"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:release: {}
      f:metadata:
        f:annotations:
          .: {}
          f:helmward.io/cause: {}
          f:helmward.io/message: {}
          f:helmward.io/source-revision: {}
        f:labels:
          .: {}
          f:createdAt: {}
          f:helmward.io/attempt: {}
          f:helmward.io/chart-digest: {}
          f:helmward.io/chart-name: {}
          f:helmward.io/chart-version: {}
          f:helmward.io/faults: {}
          f:helmward.io/goal: {}
          f:helmward.io/owner: {}
          f:helmward.io/revision: {}
          f:helmward.io/spec-hash: {}
          f:modifiedAt: {}
          f:name: {}
          f:owner: {}
          f:status: {}
          f:version: {}
      f:type: {}
    manager: helmward
    operation: Update
    time: "2026-12-26T09:03:59Z"
  name: sh.helm.release.v1.recovered.v3
  namespace: stored-1-recovery
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUpib2dBLzVTVlVYT2JPQlNGLzR1Zk83c2doNlJrcGcrQkJpSEh3V3M3bHBCMjlrRkNqc0NXREJzREJqcjk3enNpYVd1M21kbmROMHVqeTVXK2U4N3hsMG1XODVkNmN2dGxVbTlOcFhtOVBVNXUvL3d5T1hDem5keisyUHc5S3cvUGhUSzgrcTNuUms4K1RDU3YrZVIyUXRPZ3dnYjNHZEN0MkpWSzd1NGZPTkFOKzF5cUpmQWJadlRoaVVTbjBMaGF3bWhQMDFXK1VLVkMwTXNGMlZ5anVMNUJvYmRtcE5NMFRmUjhQKzZyNTlSNVlEQnk2RlA1Z01JQXNIUTJjT0kzaXlLNDJmWjN6UkxrZVhaWU50OTdGOEZIRkVldW1LNDBpbDAvTE82VUlIaklRSFJnVDZYYVRvOXFybGt1WXF5ejNxdFptZ3lVU0kzaWs4cFMzRXI0MnRQMm9xUnpXZnI0N1c3a2JhMmV3OEFSVGpVSWNHVi9kNUw0RGxzSC92T3kvRFQ1K3VFZGF0dXVmdUhIbjVDRmgvcG12ZzRxVnR3MTJFUkhTZkF3TjhtUkVsMi9YdDJwNTh0eWh5SlpTYWlVTUI4VkJYNGo0MWtyWUtlekluQkVIeFNjZUhzRXRUTVBneHpCdDNxb0J3UTlMUTN1VVR6VGxLeTh1YXJ5REdweWhoQThMcXNYVzc4b2d1VzRueVlPSTU2RGpYK1V4TlZMME9XY09BK0NZSWVTVlM3aHZjWFJVT0xxYnlQWUdIeGtKQnJZMmx2WWZYdjM1MlUxWkJEdjdCbEtrcDNGL0VUOC9ZZ3pxdGVNUkhzOG5WVVM0aitFU1hTNlBxbk00RUZNY1U4QkhteGRabkJubWNoNEhNRWdvZC9iVVMyS3UrNkphTjlLWXpzOTFnamlob1VXZjNXejdSMGxnWFo0ZU1HMGxjUnpHRmtoQWZ5WEM3YjNPS2RBcWV5QUd3UjlnK0pWeWROSHhhSGY4ajZ3N3dJc2ZWUUNlQnBCdDgzTTVrTE8vOEwwc3dDZTRVUW1OTDI3WUdobHlRQnVXRHJMSmNTTGM1NzJmdk5scVJEc2NtcndNUnRLdFFWNUs4RHhUWXBYNmpsOWxUWWxYaU9tZGk2NkZZZVJVOGxJVjg4UFNUbC9yK1pWYzFxWXBmck9MMzdWMTVrdHh2bXkrN0YrUERkZk8zVm9vaFBIVEdlSHBCTGc2aHJGdEF0TlhRbXp2RWIzU1NzTXE1amo1dGxkVmJOMGxaL1o5bHd2KzdtZWFRRnhub0ZOODJTaWVyVE8yaTN0YlA3M204N3Q5eU1xMUhZNjA5TG84Nmk0NkxzeEdQQjBmTWN2My9odm1xcGF1ditKVC9HbzhIZ3VhRVFmTkFMWUNGcTFLSjY1b2dncUdaNFVYUWNQQWlERmlMZlArbURLb2RYZHZaSVFEeklNQnBycUFjVkorNDZ1Q3BxdWRqejB6ejFydi9XTHJvUmwraFoxcy9janRSNzFmYklhaXhwaGZJZW1xMG9BYi9RZGgvZ28xdDdBUTMrY3lSdS81aklpWFQ4OEpDZEdIc2VlRXVJNmcxMHU0V1pjb3pCNDliK04rSEJjOXl4TkhKck9uQTMwajV3azNxSUlGaXhsT3Z0eFppZUE1MUNpclMrR1JSR0lMUmovQnE0UnJGcGFuQlFuYnM2QVhlTXJTdHlUZ0p1R0U4OUdkY1ZDLzI4QlpuNzZsZ09Xc2ZWU3FENTltbno5NjhNL0FBQUEvLytVazArTDQwWVF4YjlLOC9iYThsZ09ETE4xWFFLNWJDNEpPV1JyR1NwUzZROXVWWXZ1bGhJajlOMEQ0N0hqZ1Z6MitsUlM2ZjErM1ppMFNDdEZRQnRNSmdVaGFSTlhUUmQ0ckpyeUdBMkUrbkE4SE9FaDgvakhQVnhQMkQxQ2JNNGdXMEx3V0NVc21rRWJKczFaZWdXaDFVNldVTER2L3JiaWJ4bkxhRDA4UnVzaWFFTTNwbHhlVzUxRHZHZ0x3dWw0ZXE3cVUzVjYvdjM0bVU0MUhYODZQTDg4djd4OHJ1djZUM2dFK2NFWFdnMWF0QVVCSHEzbUpvMXp1UlpwQmtuRjNZcTdXOWxjcEN3WmhQdC83UjVOdEc3c1FSdWF1RmpSOXBjWXp5RE1NWmRxbWZza3JXTDNtTVRHVG5NQm9hb3F0ay91dDdpa1JzbmRBRDhWbmVZZ1JmUFQ5YU9UekllTFRJSHRQOHprMXBydFBGcEw3a3UwYnV5L3lzeDI4MFpzenBsTVN1NGRLdHM5WDYrbXlQSFZINFBOdVhjejVQaW01cHBmM1pGamJNejgySTZaUWN6OG9TTXp3ek16SnMxWmVyMFB2ZnRtWnV3TU5uZ01NWjR6Nk51RzgyZ3RDUGNtOEppbERBL0g3b0dLL2xPUzVEY2srQUQway90Wm1zR2x4VnpzWEJuRzdJWVl6eTZvckpwZE5IVlRUT3ErUk92Ry9xdk1oeDlGMnF0cGtxSy92cUY5ZEZ1eE9SZmtMdzJaM0RiRWVQNzRmR2R6VHN4aWtUSkdleHZTTUIzeThQUS93L0RRVmExazBEYzhyc0YzanlDNXZLYkZRQnR5a1ZTMGZaVUNBanlhT00xQkg1TjVrS3dnWU4rL1AxemQyc05rMGp4TG95RGtFcE8yVlYwbGJlS3E2WUw5M3dFQXZqTW50K29LQUFBPQ==
kind: Secret
metadata:
  annotations:
    helmward.io/cause: Install
    helmward.io/message: chart recovery 1.0.0
    helmward.io/source-revision: 1.0.0
  labels:
    createdAt: "1798276863"
    helmward.io/attempt: "1"
    helmward.io/chart-digest: sha256-6koce3ezipf7htit4auknn2dh7d2d43skhu6w7zioahb6vzdhr3q
    helmward.io/chart-name: recovery
    helmward.io/chart-version: 1.0.0
    helmward.io/goal: gkivvj2aoud5nr4o4vlzrql5yvxd4raz7lmbhqfd7g4mrxkwkofq
    helmward.io/owner: qdla2sknfi4xs2xeyhg3kgm6w357dgk3yzw2ne6qk7i7w4h55meq
    helmward.io/revision: "1"
    helmward.io/spec-hash: v1-baj42l6knilkxuqp4xze7ca4yvxix4pv5z5rackn7yozf556dbnq
    modifiedAt: "1798276863"
    name: waiting
    owner: helm
    status: deployed
    version: "1"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:release: {}
      f:metadata:
        f:annotations:
          .: {}
          f:helmward.io/cause: {}
          f:helmward.io/message: {}
          f:helmward.io/source-revision: {}
        f:labels:
          .: {}
          f:createdAt: {}
          f:helmward.io/attempt: {}
          f:helmward.io/chart-digest: {}
          f:helmward.io/chart-name: {}
          f:helmward.io/chart-version: {}
          f:helmward.io/goal: {}
          f:helmward.io/owner: {}
          f:helmward.io/revision: {}
          f:helmward.io/spec-hash: {}
          f:modifiedAt: {}
          f:name: {}
          f:owner: {}
          f:status: {}
          f:version: {}
      f:type: {}
    manager: helmward
    operation: Update
    time: "2026-12-26T09:21:03Z"
  name: sh.helm.release.v1.waiting.v1
  namespace: stored-1-recovery
type: helm.sh/release.v1
---
apiVersion: v1
data:
  release: SDRzSUFBQUpib2dBLzVTVlVYT2JPQlNGLzR1Zk83c2doNlJrcGcrQkJpSEh3V3M3bHBCMjlrRkNqc0NXREJzREJqcjk3enNpYVd1M21kbmROMHVqeTVXK2U4N3hsMG1XODVkNmN2dGxVbTlOcFhtOVBVNXUvL3d5T1hDem5keisyUHc5S3cvUGhUSzgrcTNuUms4K1RDU3YrZVIyUXRPZ3dnYjNHZEN0MkpWSzd1NGZPTkFOKzF5cUpmQWJadlRoaVVTbjBMaGF3bWhQMDFXK1VLVkMwTXNGMlZ5anVMNUJvYmRtcE5NMFRmUjhQKzZyNTlSNVlEQnk2RlA1Z01JQXNIUTJjT0kzaXlLNDJmWjN6UkxrZVhaWU50OTdGOEZIRkVldW1LNDBpbDAvTE82VUlIaklRSFJnVDZYYVRvOXFybGt1WXF5ejNxdFptZ3lVU0kzaWs4cFMzRXI0MnRQMm9xUnpXZnI0N1c3a2JhMmV3OEFSVGpVSWNHVi9kNUw0RGxzSC92T3kvRFQ1K3VFZGF0dXVmdUhIbjVDRmgvcG12ZzRxVnR3MTJFUkhTZkF3TjhtUkVsMi9YdDJwNTh0eWh5SlpTYWlVTUI4VkJYNGo0MWtyWUtlekluQkVIeFNjZUhzRXRUTVBneHpCdDNxb0J3UTlMUTN1VVR6VGxLeTh1YXJ5REdweWhoQThMcXNYVzc4b2d1VzRueVlPSTU2RGpYK1V4TlZMME9XY09BK0NZSWVTVlM3aHZjWFJVT0xxYnlQWUdIeGtKQnJZMmx2WWZYdjM1MlUxWkJEdjdCbEtrcDNGL0VUOC9ZZ3pxdGVNUkhzOG5WVVM0aitFU1hTNlBxbk00RUZNY1U4QkhteGRabkJubWNoNEhNRWdvZC9iVVMyS3UrNkphTjlLWXpzOTFnamlob1VXZjNXejdSMGxnWFo0ZU1HMGxjUnpHRmtoQWZ5WEM3YjNPS2RBcWV5QUd3UjlnK0pWeWROSHhhSGY4ajZ3N3dJc2ZWUUNlQnBCdDgzTTVrTE8vOEwwc3dDZTRVUW1OTDI3WUdobHlRQnVXRHJMSmNTTGM1NzJmdk5scVJEc2NtcndNUnRLdFFWNUs4RHhUWXBYNmpsOWxUWWxYaU9tZGk2NkZZZVJVOGxJVjg4UFNUbC9yK1pWYzFxWXBmck9MMzdWMTVrdHh2bXkrN0YrUERkZk8zVm9vaFBIVEdlSHBCTGc2aHJGdEF0TlhRbXp2RWIzU1NzTXE1amo1dGxkVmJOMGxaL1o5bHd2KzdtZWFRRnhub0ZOODJTaWVyVE8yaTN0YlA3M204N3Q5eU1xMUhZNjA5TG84Nmk0NkxzeEdQQjBmTWN2My9odm1xcGF1ditKVC9HbzhIZ3VhRVFmTkFMWUNGcTFLSjY1b2dncUdaNFVYUWNQQWlERmlMZlArbURLb2RYZHZaSVFEeklNQnBycUFjVkorNDZ1Q3BxdWRqejB6ejFydi9XTHJvUmwraFoxcy9janRSNzFmYklhaXhwaGZJZW1xMG9BYi9RZGgvZ28xdDdBUTMrY3lSdS81aklpWFQ4OEpDZEdIc2VlRXVJNmcxMHU0V1pjb3pCNDliK04rSEJjOXl4TkhKck9uQTMwajV3azNxSUlGaXhsT3Z0eFppZUE1MUNpclMrR1JSR0lMUmovQnE0UnJGcGFuQlFuYnM2QVhlTXJTdHlUZ0p1R0U4OUdkY1ZDLzI4QlpuNzZsZ09Xc2ZWU3FENTltbno5NjhNL0FBQUEvLytFbEY5djR6WU13TDhLd2I0cWFaekRpbFN2eFlDOWRCdTI0UTY0c2loNE1tTUxrU2xQa3IwRmhyLzdnUHliQzF4eGo2R29VUHo5YUdJbmhXc3VqSFpDNVU3UVloSVhSMGxITkRoS3lqNHFXcXpXbS9VR0RYTHZQOStDNHhabmd5RzZBMW9kUWpBNGNoZ2tvNTJ3azV5NUViUll5NTZIVUhDZXpiWEVQK3lMMXdZTmV0MUh0QlB1ZmNybHJaWSt4S1BVYUhHNzJUNnNxdTFxKy9EWDV0RnVLN3Y1dEg3WVBleDJqMVZWZlVXRGdYOTg0ZkZ4VjMzYVZUOXR2NkxCV29LVTAzK2ZmbVNYZkY4dWpaeWVEYTVsYmFTMjRBTDd6c0MxQjRPNWNCa3lXdXhGYTYvTmF1aWJ4TFhnYk5CRjNmc0c3WVF1c08vUWxqU0lRUmNITFZML0V1TUJMZll4bDlzbHM2Q1R4VVd0Y1RiWXNmcTk1SUlXVjZzVjZSMzhHWWZreE1MVnlIMlJyZzljSk4rZmkzYmNyNC9jQmRML3ZWZ1lLOUtEMTlyQ1U5UzliNTY1SjcyS3RxUUF5cDFZdUZnZ3ZjWEhzMW9MZEJaT1NBcHdVV21CTHE4OWg4K3VMUkJPUklRblprUjA2WitJbGdoT0IwVDBEZ1FSb1NHaUs0NWIwcVVNRWM2RXBEL0dJZitXeFBuQzRnNisrTktDUm5CUlM0b2hTSUlTNFp2WEdud3h3R2ZCNERPb2pKSWdDZGZIOVVjVWY1ZVVmUzZpNVhNTVF5ZFBnWDIzSUFyVE81NHphZTdGV1pqWU9jbjVPZGFTTGJ6OElWeC9TYjdJYityazFVQ1NISWZrSkZ1WWt2dzlTQzdad3BSTFROeUloZXJaei9OTWlnYmJHQThaN2N1RUI2ODFXcnlKUllNOWwzYngyUzZHWkVFRjM4M1hIZnpNcm9VMEtNUTlsTlpuYUdNOFFCQWVKVU5VZ1M0bWdhZW9lOTg4Yy84aG00OG1yQkdWeEVWKzVVNHNMS2QvUlFvUStKdUViR0ZxWXp5OFA1OUpBVmcxRmk0KzZpbEpRcmZPN2YxM2t0R2dqS0lsbzMzQlpSbDhOUmc0bDdjMEtOb0pjK0ZVcEg3amNsNEFMbmI5YVIvY0luM0xXZEFpenZQcll2VnREU3Aza250MmdoWnppVW5xVmJWSzR1SW82WWp6ZndNQUpHcWFzaW9NQUFBPQ==
kind: Secret
metadata:
  annotations:
    helmward.io/cause: SpecChanged
    helmward.io/message: 'values changed: claim, message'
    helmward.io/source-revision: 1.0.0
  labels:
    createdAt: "1798276864"
    helmward.io/applied: "2"
    helmward.io/attempt: "1"
    helmward.io/chart-digest: sha256-6koce3ezipf7htit4auknn2dh7d2d43skhu6w7zioahb6vzdhr3q
    helmward.io/chart-name: recovery
    helmward.io/chart-version: 1.0.0
    helmward.io/goal: enlin6pvh47wylt4ljmvjtpy63sj2pc5sn2myoh5clcbyd6luyka
    helmward.io/owner: qdla2sknfi4xs2xeyhg3kgm6w357dgk3yzw2ne6qk7i7w4h55meq
    helmward.io/revision: "2"
    helmward.io/spec-hash: v1-3rvcu4deyrwbgst5sxt4dria4jbnx6ytq3nnzryws3vy4nsynnrq
    modifiedAt: "1798276864"
    name: waiting
    owner: helm
    status: pending-upgrade
    version: "2"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:release: {}
      f:metadata:
        f:annotations:
          .: {}
          f:helmward.io/cause: {}
          f:helmward.io/message: {}
          f:helmward.io/source-revision: {}
        f:labels:
          .: {}
          f:createdAt: {}
          f:helmward.io/applied: {}
          f:helmward.io/attempt: {}
          f:helmward.io/chart-digest: {}
          f:helmward.io/chart-name: {}
          f:helmward.io/chart-version: {}
          f:helmward.io/goal: {}
          f:helmward.io/owner: {}
          f:helmward.io/revision: {}
          f:helmward.io/spec-hash: {}
          f:modifiedAt: {}
          f:name: {}
          f:owner: {}
          f:status: {}
          f:version: {}
      f:type: {}
    manager: helmward
    operation: Update
    time: "2026-12-26T09:21:04Z"
  name: sh.helm.release.v1.waiting.v2
  namespace: stored-1-recovery
type: helm.sh/release.v1
---
apiVersion: v1
data:
  message: default
  values: '{"message":"default"}'
  version: 1.0.0
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: faulted
    meta.helm.sh/release-namespace: stored-1-recovery
  labels:
    app.kubernetes.io/managed-by: Helm
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:message: {}
        f:values: {}
        f:version: {}
      f:metadata:
        f:annotations:
          .: {}
          f:meta.helm.sh/release-name: {}
          f:meta.helm.sh/release-namespace: {}
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
    manager: helmward
    operation: Update
    time: "2026-12-26T09:04:00Z"
  name: faulted
  namespace: stored-1-recovery
---
apiVersion: v1
data:
  message: default
  values: '{"jobHook":"post-install,post-upgrade","message":"default","namedHook":"pre-install,pre-upgrade"}'
  version: 1.0.0
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: hooked
    meta.helm.sh/release-namespace: stored-1-recovery
  labels:
    app.kubernetes.io/managed-by: Helm
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:message: {}
        f:values: {}
        f:version: {}
      f:metadata:
        f:annotations:
          .: {}
          f:meta.helm.sh/release-name: {}
          f:meta.helm.sh/release-namespace: {}
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
    manager: helmward
    operation: Update
    time: "2026-12-26T09:03:59Z"
  name: hooked
  namespace: stored-1-recovery
---
apiVersion: v1
data:
  revision: "1"
kind: ConfigMap
metadata:
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:revision: {}
      f:metadata:
        f:annotations:
          .: {}
          f:helm.sh/hook: {}
    manager: helmward
    operation: Update
    time: "2026-12-26T09:03:59Z"
  name: hooked-hook
  namespace: stored-1-recovery
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    helm.sh/hook: pre-delete
  generateName: pre-delete-
  labels:
    hook: pre-delete
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:helm.sh/hook: {}
        f:generateName: {}
        f:labels:
          .: {}
          f:hook: {}
    manager: helmward
    operation: Update
    time: "2026-12-26T09:21:04Z"
  name: pre-delete-2272j
  namespace: stored-1-recovery
---
apiVersion: v1
data:
  message: second
  values: '{"message":"second"}'
  version: 1.0.0
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: recovered
    meta.helm.sh/release-namespace: stored-1-recovery
  labels:
    app.kubernetes.io/managed-by: Helm
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:message: {}
        f:values: {}
        f:version: {}
      f:metadata:
        f:annotations:
          .: {}
          f:meta.helm.sh/release-name: {}
          f:meta.helm.sh/release-namespace: {}
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
    manager: helmward
    operation: Update
    time: "2026-12-26T09:03:59Z"
  name: recovered
  namespace: stored-1-recovery
---
apiVersion: v1
data:
  message: second
  values: '{"claim":true,"countedHook":"post-upgrade","message":"second"}'
  version: 1.0.0
kind: ConfigMap
metadata:
  annotations:
    meta.helm.sh/release-name: waiting
    meta.helm.sh/release-namespace: stored-1-recovery
  labels:
    app.kubernetes.io/managed-by: Helm
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:message: {}
        f:values: {}
        f:version: {}
      f:metadata:
        f:annotations:
          .: {}
          f:meta.helm.sh/release-name: {}
          f:meta.helm.sh/release-namespace: {}
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
    manager: helmward
    operation: Update
    time: "2026-12-26T09:21:04Z"
  name: waiting
  namespace: stored-1-recovery
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    meta.helm.sh/release-name: waiting
    meta.helm.sh/release-namespace: stored-1-recovery
  finalizers:
  - kubernetes.io/pvc-protection
  labels:
    app.kubernetes.io/managed-by: Helm
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:meta.helm.sh/release-name: {}
          f:meta.helm.sh/release-namespace: {}
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
      f:spec:
        f:accessModes: {}
        f:resources:
          f:requests:
            .: {}
            f:storage: {}
        f:volumeMode: {}
    manager: helmward
    operation: Update
    time: "2026-12-26T09:21:04Z"
  name: waiting
  namespace: stored-1-recovery
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Mi
  volumeMode: Filesystem
status:
  phase: Pending
---
apiVersion: batch/v1
kind: Job
metadata:
  annotations:
    helm.sh/hook: post-install,post-upgrade
  labels:
    batch.kubernetes.io/controller-uid: 53ff5347-1236-48df-a41a-1c2cfd7e857e
    batch.kubernetes.io/job-name: hooked-hook
    controller-uid: 53ff5347-1236-48df-a41a-1c2cfd7e857e
    job-name: hooked-hook
  managedFields:
  - apiVersion: batch/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:helm.sh/hook: {}
      f:spec:
        f:backoffLimit: {}
        f:completionMode: {}
        f:completions: {}
        f:manualSelector: {}
        f:parallelism: {}
        f:podReplacementPolicy: {}
        f:suspend: {}
        f:template:
          f:spec:
            f:containers:
              k:{"name":"job"}:
                .: {}
                f:image: {}
                f:imagePullPolicy: {}
                f:name: {}
                f:resources: {}
                f:terminationMessagePath: {}
                f:terminationMessagePolicy: {}
            f:dnsPolicy: {}
            f:restartPolicy: {}
            f:schedulerName: {}
            f:securityContext: {}
            f:terminationGracePeriodSeconds: {}
    manager: helmward
    operation: Update
    time: "2026-12-26T09:03:59Z"
  - apiVersion: batch/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:completionTime: {}
        f:conditions: {}
        f:startTime: {}
        f:succeeded: {}
    manager: kubectl-patch
    operation: Update
    subresource: status
    time: "2026-12-26T09:04:00Z"
  name: hooked-hook
  namespace: stored-1-recovery
spec:
  backoffLimit: 6
  completionMode: NonIndexed
  completions: 1
  manualSelector: false
  parallelism: 1
  podReplacementPolicy: TerminatingOrFailed
  selector:
    matchLabels:
      batch.kubernetes.io/controller-uid: 53ff5347-1236-48df-a41a-1c2cfd7e857e
  suspend: false
  template:
    metadata:
      labels:
        batch.kubernetes.io/controller-uid: 53ff5347-1236-48df-a41a-1c2cfd7e857e
        batch.kubernetes.io/job-name: hooked-hook
        controller-uid: 53ff5347-1236-48df-a41a-1c2cfd7e857e
        job-name: hooked-hook
    spec:
      containers:
      - image: example.invalid/job
        imagePullPolicy: Always
        name: job
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Never
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  completionTime: "2026-01-01T00:00:01Z"
  conditions:
  - lastProbeTime: null
    lastTransitionTime: null
    status: "True"
    type: SuccessCriteriaMet
  - lastProbeTime: null
    lastTransitionTime: null
    status: "True"
    type: Complete
  startTime: "2026-01-01T00:00:00Z"
  succeeded: 1
---
apiVersion: batch/v1
kind: Job
metadata:
  annotations:
    helm.sh/hook: post-delete
  labels:
    batch.kubernetes.io/controller-uid: 0b8d9d54-cb64-4803-8cb6-68319266e9fe
    batch.kubernetes.io/job-name: leaving-hook
    controller-uid: 0b8d9d54-cb64-4803-8cb6-68319266e9fe
    job-name: leaving-hook
  managedFields:
  - apiVersion: batch/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:helm.sh/hook: {}
      f:spec:
        f:backoffLimit: {}
        f:completionMode: {}
        f:completions: {}
        f:manualSelector: {}
        f:parallelism: {}
        f:podReplacementPolicy: {}
        f:suspend: {}
        f:template:
          f:spec:
            f:containers:
              k:{"name":"job"}:
                .: {}
                f:image: {}
                f:imagePullPolicy: {}
                f:name: {}
                f:resources: {}
                f:terminationMessagePath: {}
                f:terminationMessagePolicy: {}
            f:dnsPolicy: {}
            f:restartPolicy: {}
            f:schedulerName: {}
            f:securityContext: {}
            f:terminationGracePeriodSeconds: {}
    manager: helmward
    operation: Update
    time: "2026-12-26T09:21:04Z"
  name: leaving-hook
  namespace: stored-1-recovery
spec:
  backoffLimit: 6
  completionMode: NonIndexed
  completions: 1
  manualSelector: false
  parallelism: 1
  podReplacementPolicy: TerminatingOrFailed
  selector:
    matchLabels:
      batch.kubernetes.io/controller-uid: 0b8d9d54-cb64-4803-8cb6-68319266e9fe
  suspend: false
  template:
    metadata:
      labels:
        batch.kubernetes.io/controller-uid: 0b8d9d54-cb64-4803-8cb6-68319266e9fe
        batch.kubernetes.io/job-name: leaving-hook
        controller-uid: 0b8d9d54-cb64-4803-8cb6-68319266e9fe
        job-name: leaving-hook
    spec:
      containers:
      - image: example.invalid/job
        imagePullPolicy: Always
        name: job
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Never
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status: {}
---
apiVersion: helmward.io/v1
kind: HelmRelease
metadata:
  annotations:
    helmward.io/spec-hash: v1:fae6c4d1070643bf7735d1b14e01dad5c1c5a2c842764e1b2c9399e1b64e4e31
  finalizers:
  - helmward.io/uninstall
  name: faulted
  namespace: stored-1-recovery
spec:
  chart:
    name: recovery
    sourceRef:
      name: charts
    version: 1.x
  interval: 1s
  maxHistory: 4
  releaseName: faulted
  storageNamespace: stored-1-recovery
  targetNamespace: stored-1-recovery
  timeout: 300
  values:
    message: second
  wait: true
---
apiVersion: helmward.io/v1
kind: HelmRelease
metadata:
  annotations:
    helmward.io/spec-hash: v1:d024ca17d3a6bb050dc1b17d26b9d689cb6ebc2eeb2cf83ebdf1f664e7502a3a
  finalizers:
  - helmward.io/uninstall
  name: hooked
  namespace: stored-1-recovery
spec:
  chart:
    name: recovery
    sourceRef:
      name: charts
    version: 1.x
  interval: 1s
  maxHistory: 4
  releaseName: hooked
  storageNamespace: stored-1-recovery
  targetNamespace: stored-1-recovery
  timeout: 300
  values:
    jobHook: post-install,post-upgrade
    namedHook: pre-install,pre-upgrade
  wait: true
---
apiVersion: helmward.io/v1
kind: HelmRelease
metadata:
  annotations:
    helmward.io/spec-hash: v1:028c1d93da7526ce6f5fac3de5e13841f4d536ce136bb7d9d50f0d5d61114867
  deletionGracePeriodSeconds: 0
  deletionTimestamp: "2026-12-26T09:21:04Z"
  finalizers:
  - helmward.io/uninstall
  name: leaving
  namespace: stored-1-recovery
spec:
  chart:
    name: recovery
    sourceRef:
      name: charts
    version: 1.x
  interval: 1s
  maxHistory: 4
  releaseName: leaving
  storageNamespace: stored-1-recovery
  targetNamespace: stored-1-recovery
  timeout: 300
  values:
    countedHook: pre-delete
    jobHook: post-delete
  wait: true
---
apiVersion: helmward.io/v1
kind: HelmRelease
metadata:
  annotations:
    helmward.io/spec-hash: v1:f92cb932e64d0120656297a07dfe1514d814ea9cf92d006f3fd2dff1317ac07b
  finalizers:
  - helmward.io/uninstall
  name: recovered
  namespace: stored-1-recovery
spec:
  chart:
    name: recovery
    sourceRef:
      name: charts
    version: 1.x
  interval: 1s
  maxHistory: 4
  releaseName: recovered
  storageNamespace: stored-1-recovery
  targetNamespace: stored-1-recovery
  timeout: 300
  values:
    message: second
  wait: true
---
apiVersion: helmward.io/v1
kind: HelmRelease
metadata:
  annotations:
    helmward.io/spec-hash: v1:dc6a2a7064c46c134a7d95e7c1c500e242dbfb1386dadcc71696eb8e36586b63
  finalizers:
  - helmward.io/uninstall
  name: waiting
  namespace: stored-1-recovery
spec:
  chart:
    name: recovery
    sourceRef:
      name: charts
    version: 1.x
  interval: 1s
  maxHistory: 4
  releaseName: waiting
  storageNamespace: stored-1-recovery
  targetNamespace: stored-1-recovery
  timeout: 300
  values:
    claim: true
    countedHook: post-upgrade
    message: second
  wait: true
