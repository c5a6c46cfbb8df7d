target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @sums(ptr addrspace(1) nocapture align 4 %x, i32 %n) #0 {
entry:
  %tid1 = call i32 @llvm.amdgcn.workitem.id.x()
  br label %k0.header
k0.header:
  %k0 = phi i32 [ 0, %entry ], [ %k0.next, %k0.latch ]
  %total = phi float [ 0x3FE0000000000000, %entry ], [ %fadd8, %k0.latch ]
  %k0.more = icmp slt i32 %k0, 3
  br i1 %k0.more, label %k0.body, label %k0.exit
k0.body:
  %load7.at = getelementptr inbounds float, ptr addrspace(1) %x, i32 %tid1
  %load7 = load float, ptr addrspace(1) %load7.at, align 4
  %fadd8 = fadd float %total, %load7
  br label %k0.latch
k0.latch:
  %k0.next = add nsw i32 %k0, 1
  br label %k0.header
k0.exit:
  call void @llvm.amdgcn.s.waitcnt(i32 112)
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %cmp9 = icmp slt i32 %tid1, %n
  br i1 %cmp9, label %if.then, label %if.end
if.then:
  %store.at = getelementptr inbounds float, ptr addrspace(1) %x, i32 %tid1
  store float %total, ptr addrspace(1) %store.at, align 4
  br label %if.end
if.end:
  ret void
}

attributes #0 = { "uniform-work-group-size"="true" "amdgpu-flat-work-group-size"="64,256" norecurse nounwind }
